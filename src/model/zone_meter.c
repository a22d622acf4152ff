#include "model/zone_meter.h"

#include "model/pause_times.h"
#include "model/value_limit.h"

typedef struct {
    int64_t time_ns;
    int64_t sum_ns; /* of the thread's samples up to and including this one */
} CpuStep;

typedef struct {
    bool has_waits; /* they are gathered at the first reading */
    TimeSet waits;
    size_t wait_hint;
    TimeSet gaps; /* waits and pauses; empty if there is no pause */
    size_t gap_hint;
    VEC(CpuStep) samples;
} ThreadMeter;

struct ZoneMeter {
    Recording *recording;
    bool is_exact;
    TimeSet pauses;
    ThreadMeter *threads;

    const ZoneTrack *track;
    size_t run;         /* the first that had not ended at the last reading */
    ZoneReading offset; /* from a reading of that run's thread to one of the track */
    ZoneReading past;   /* the sum of the runs before it */
};

bool zone_meter_is_exact(const Recording *recording)
{
    uint32_t source = recording->settings.wait_source;
    return source == WAIT_SOURCE_SWITCHES || source == WAIT_SOURCE_SWITCH_STACKS;
}

bool zone_meter_knows_cpu(const Recording *recording)
{
    return zone_meter_is_exact(recording) || recording->settings.cpu_source != CPU_SOURCE_NONE;
}

bool zone_meter_knows_waits(const Recording *recording)
{
    return recording->settings.wait_source != WAIT_SOURCE_NONE;
}

static void gather_samples(ZoneMeter *meter)
{
    CpuSamples samples = recording_cpu_samples(meter->recording, 0, TIME_NEVER);
    vec_each (sample, &samples) {
        ThreadMeter *thread =
            &meter->threads[recording_origin(meter->recording, sample->origin).thread];
        int64_t sum_ns = thread->samples.count ? vec_last(&thread->samples)->sum_ns : 0;
        sum_ns = MIN(sum_ns + sample->cpu_ns, (int64_t)VALUE_LIMIT);
        vec_push(&thread->samples, (CpuStep){sample->time_ns, sum_ns});
    }
}

static void gather_waits(ZoneMeter *meter, uint32_t index)
{
    ThreadMeter *thread = &meter->threads[index];
    int64_t open_end_ns = recording_thread_end(meter->recording, index);
    Waits waits = recording_waits(meter->recording, index, 0, TIME_NEVER);
    vec_each (wait, &waits)
        time_set_add(&thread->waits, wait->start_ns,
                     wait->end_ns == TIME_NEVER ? open_end_ns : wait->end_ns);
    time_set_seal(&thread->waits);
    if (meter->pauses.count) {
        vec_append(&thread->gaps, thread->waits.items, thread->waits.count);
        vec_append(&thread->gaps, meter->pauses.items, meter->pauses.count);
        time_set_seal(&thread->gaps);
    }
    thread->has_waits = true;
}

ZoneMeter *zone_meter_new(Recording *recording)
{
    ZoneMeter *meter = g_new0(ZoneMeter, 1);
    meter->recording = recording;
    meter->is_exact = zone_meter_is_exact(recording);
    meter->threads = g_new0(ThreadMeter, recording->threads.count + 1);
    if (meter->is_exact)
        meter->pauses = pause_times_new(recording);
    else
        gather_samples(meter);
    return meter;
}

void zone_meter_free(ZoneMeter *meter)
{
    for (size_t i = 0; i < meter->recording->threads.count; i++) {
        vec_clear(&meter->threads[i].waits);
        vec_clear(&meter->threads[i].gaps);
        vec_clear(&meter->threads[i].samples);
    }
    g_free(meter->threads);
    vec_clear(&meter->pauses);
    g_free(meter);
}

static ZoneReading read_thread(ZoneMeter *meter, uint32_t index, int64_t time_ns)
{
    ThreadMeter *thread = &meter->threads[index];
    if (!thread->has_waits)
        gather_waits(meter, index);
    int64_t wait_ns = time_set_before(&thread->waits, time_ns, &thread->wait_hint);
    if (!meter->is_exact) {
        size_t count = vec_partition_point(&thread->samples, step, step->time_ns < time_ns);
        return (ZoneReading){count ? thread->samples.items[count - 1].sum_ns : 0, wait_ns};
    }
    int64_t off_ns =
        thread->gaps.count ? time_set_before(&thread->gaps, time_ns, &thread->gap_hint) : wait_ns;
    return (ZoneReading){time_ns - off_ns, wait_ns};
}

static ZoneReading read_run(ZoneMeter *meter, const ZoneRun *run, int64_t time_ns)
{
    ZoneReading now = read_thread(meter, run->thread, CLAMP(time_ns, run->start_ns, run->end_ns));
    return (ZoneReading){now.cpu_ns + meter->offset.cpu_ns, now.wait_ns + meter->offset.wait_ns};
}

static void begin_run(ZoneMeter *meter, size_t index)
{
    meter->run = index;
    if (index == meter->track->runs.count)
        return;
    const ZoneRun *run = &meter->track->runs.items[index];
    ZoneReading start = read_thread(meter, run->thread, run->start_ns);
    meter->offset = (ZoneReading){MIN(meter->past.cpu_ns, (int64_t)VALUE_LIMIT) - start.cpu_ns,
                                  meter->past.wait_ns - start.wait_ns};
}

ZoneReading zone_meter_read(ZoneMeter *meter, const ZoneTrack *track, int64_t time_ns)
{
    if (meter->track != track) {
        meter->track = track;
        meter->past = (ZoneReading){0};
        begin_run(meter, 0);
    }
    while (meter->run < track->runs.count) {
        const ZoneRun *run = &track->runs.items[meter->run];
        ZoneReading reading = read_run(meter, run, time_ns);
        if (time_ns < run->end_ns)
            return reading;
        meter->past = reading;
        begin_run(meter, meter->run + 1);
    }
    return meter->past;
}
