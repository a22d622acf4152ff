/* A thread's own track has its zones and messages. Whatever need not nest with those has a track of
 * its own. */
#include "formats/chrome.h"

#include "formats/chrome_counters.h"
#include "formats/chrome_cpu.h"
#include "model/frame_times.h"
#include "model/gc_figures.h"
#include "model/message_table.h"
#include "model/pause_times.h"
#include "model/wait_holders.h"
#include "model/wait_kinds.h"
#include "model/zone_walk.h"

static void write_names(ChromeWriter *writer)
{
    const Recording *recording = writer->recording;
    for (uint32_t i = 0; i < recording->processes.count; i++) {
        if (writer->selection->has_process[i])
            chrome_name(writer, chrome_process_track(writer, i), "process_name",
                        recording->processes.items[i].command);
    }
    for (uint32_t i = 0; i < recording->threads.count; i++) {
        const Thread *thread = &recording->threads.items[i];
        if (thread->is_declared && *thread->name && selection_has_thread(writer->selection, i))
            chrome_name(writer, chrome_thread_track(writer, i), "thread_name", thread->name);
    }
}

typedef struct {
    ChromeWriter *writer;
    const ZoneTrack *fiber; /* the last that had a zone, and its track */
    ChromeTrack fiber_track;
} ZoneWriter;

/* The keys are text, text2, text3…, and likewise for values. */
static void put_notes(ChromeWriter *writer, const ZoneVisit *visit)
{
    const ZoneTrack *track = visit->track;
    size_t zone = (size_t)(visit->zone - track->zones.items);
    size_t text_count = 0, value_count = 0;
    for (size_t i = vec_partition_point(&track->notes, note, note->zone < zone);
         i < track->notes.count && track->notes.items[i].zone == zone; i++) {
        const ZoneNote *note = &track->notes.items[i];
        const char *kind = note->text ? "text" : "value";
        size_t number = note->text ? ++text_count : ++value_count;
        g_autofree char *key = number > 1 ? g_strdup_printf("%s%zu", kind, number) : NULL;
        if (note->text)
            chrome_put_text(writer, key ? key : kind, note->text);
        else
            chrome_put_integer(writer, key ? key : kind, note->value);
    }
}

static void write_zone(void *context, ZoneVisit *visit)
{
    ZoneWriter *zones = context;
    ChromeWriter *writer = zones->writer;
    const ZoneTrack *track = visit->track;
    if (!visit->is_selected)
        return;
    if (track->fiber && zones->fiber != track) {
        zones->fiber = track;
        zones->fiber_track = chrome_add_track(writer, track->process, "Fiber %u%s%s", track->fiber,
                                              *track->name ? ": " : "", track->name);
    }
    ChromeTrack own = chrome_thread_track(writer, visit->thread);
    chrome_slice(writer, track->fiber ? zones->fiber_track : own, "zone",
                 zone_table_name(writer->recording->zones, visit->name), visit->from_ns,
                 visit->to_ns);
    if (track->fiber)
        chrome_put_integer(writer, "tid", own.tid);
    if (visit->zone->is_unfinished)
        chrome_put_integer(writer, "unfinished", 1);
    put_notes(writer, visit);
}

/* One process's frames of the series that it marked last. */
typedef struct {
    const Series *series;
    int64_t mark_ns;
    int64_t count;
    ChromeTrack track;
} FrameRun;

/* What counts as a frame is explained in model/frame_times.h. */
static void write_frame_series(ChromeWriter *writer, const Series *series, const TimeSet *pauses,
                               FrameRun *runs)
{
    vec_each (point, &series->points) {
        uint32_t process = writer->recording->threads.items[point->thread].process;
        FrameRun *run = &runs[process];
        if (run->series != series) {
            *run = (FrameRun){series, .mark_ns = point->time_ns};
            continue;
        }
        int64_t start_ns = run->mark_ns, end_ns = point->time_ns;
        run->mark_ns = end_ns;
        run->count++;
        if (!selection_has_thread(writer->selection, point->thread) ||
            !frame_times_is_frame(writer->recording, pauses, process, start_ns, end_ns))
            continue;
        if (!run->track.tid)
            run->track = chrome_add_track(writer, process, "Frames%s%s", *series->name ? ": " : "",
                                          series->name);
        if (chrome_flat_slice(writer, &run->track, "frame", *series->name ? series->name : "frame",
                              start_ns, end_ns))
            chrome_put_integer(writer, "number", run->count);
    }
}

static void write_frames(ChromeWriter *writer)
{
    const Recording *recording = writer->recording;
    if (!recording->zones)
        return;
    g_auto(Arena) scratch = {0};
    FrameRun *runs = arena_new(&scratch, FrameRun, recording->processes.count);
    TimeSet pauses = pause_times_new(recording);
    vec_each (series, &recording->zones->frames.series)
        write_frame_series(writer, series, &pauses, runs);
    vec_clear(&pauses);
}

static void put_scene(ChromeWriter *writer, const WaitHolders *holders, const WaitScene *scene)
{
    const Recording *recording = writer->recording;
    if (*scene->call)
        chrome_put_text(writer, "call", scene->call);
    if (*scene->object)
        chrome_put_text(writer, "object", scene->object);
    chrome_put_stack(writer, scene->evidence == EVIDENCE_ESTIMATED ? "estimated_stack" : "stack",
                     scene->stack);

    Holding holding;
    if (!wait_holders_find(holders, scene, &holding))
        return;
    const Thread *holder = &recording->threads.items[holding.thread];
    chrome_put_text(writer, "holder", holder->name);
    chrome_put_integer(writer, "holder_tid", holder->tid);
    chrome_put_text(writer, "holder_doing", wait_holders_activity_name(&holding));
    chrome_put_stack(writer, "holder_stack", holding.stack);
}

static void write_thread_waits(ChromeWriter *writer, const WaitHolders *holders, uint32_t thread)
{
    Recording *recording = writer->recording;
    Waits waits = recording_waits(recording, thread, writer->from_ns, writer->selection->to_ns);
    if (!waits.count)
        return;
    ChromeTrack track = chrome_add_thread_track(writer, thread, "waits");
    int64_t open_end_ns = recording_thread_end(recording, thread);
    vec_each (wait, &waits) {
        const WaitScene *scene = recording_wait_scene(recording, wait);
        if (!chrome_flat_slice(writer, &track, "wait", wait_kinds_cause_name(scene->cause),
                               wait->start_ns,
                               wait->end_ns == TIME_NEVER ? open_end_ns : wait->end_ns))
            continue;
        if (wait->count > 1)
            chrome_put_integer(writer, "count", wait->count);
        put_scene(writer, holders, scene);
    }
}

static void write_waits(ChromeWriter *writer)
{
    g_auto(WaitHolders) holders = wait_holders_new(writer->recording);
    for (uint32_t i = 0; i < writer->recording->threads.count; i++) {
        if (selection_has_thread(writer->selection, i))
            write_thread_waits(writer, &holders, i);
    }
}

static void put_trigger(ChromeWriter *writer, OriginId id)
{
    Origin origin = recording_origin(writer->recording, id);
    chrome_put_integer(writer, "tid", writer->recording->threads.items[origin.thread].tid);
    chrome_put_stack(writer, "stack", origin.stack);
}

static void write_collections(ChromeWriter *writer, const GcFigures *figures)
{
    const Collector *collector = figures->collector;
    ChromeTrack track =
        chrome_add_track(writer, collector->process, "GC collections: %s", collector->name);
    vec_each (collection, &figures->collections) {
        int64_t end_ns = collection->time_ns + collection->duration_ns;
        if (!chrome_flat_slice(writer, &track, "gc", "GC collection", collection->time_ns, end_ns))
            continue;
        put_trigger(writer, collection->origin);
        for (unsigned phase = 0; phase < PHASE_COUNT; phase++) {
            if (collector_knows(collector, 1u << phase))
                chrome_put_integer(writer, gc_counters_phase_key(phase),
                                   collection->phase_ns[phase]);
        }
        if (collector_knows(collector, GC_KNOWS_HEAP) && end_ns <= writer->to_ns) {
            chrome_counter(writer, track, "memory", "GC heap", end_ns);
            chrome_put_integer(writer, collector->name, collection->heap_bytes);
        }
    }
}

static void write_collectors(ChromeWriter *writer)
{
    /* The figures have only what began in their range. */
    Selection from_start = *writer->selection;
    from_start.from_ns = 0;
    g_auto(GcFiguresList) list = gc_figures_new(&from_start);
    vec_each (figures, &list) {
        write_collections(writer, figures);
        ChromeTrack track = chrome_add_track(writer, figures->collector->process, "GC pauses: %s",
                                             figures->collector->name);
        vec_each (pause, &figures->pauses) {
            if (chrome_flat_slice(writer, &track, "gc", "GC pause", pause->time_ns,
                                  pause->time_ns + pause->duration_ns))
                put_trigger(writer, pause->origin);
        }
    }
}

static void write_messages(ChromeWriter *writer)
{
    g_auto(Messages) messages = messages_select(writer->selection, SOURCE_PROGRAM | SOURCE_SONDE);
    vec_each (message, &messages.list) {
        bool is_own = message->source == SOURCE_SONDE;
        chrome_instant(writer,
                       is_own ? (ChromeTrack){0} : chrome_thread_track(writer, message->thread),
                       is_own ? "sonde" : "message", message->text, message->time_ns);
        chrome_put_text(writer, "level", message_level_name(message->level));
        chrome_put_stack(writer, "stack", message->stack);
    }
}

void chrome_write(const Selection *selection, FILE *out)
{
    ChromeWriter writer = chrome_open(selection, out);
    write_names(&writer);
    write_frames(&writer);
    zone_walk(selection, (ZoneVisitor){.enter = write_zone}, &(ZoneWriter){.writer = &writer});
    write_messages(&writer);
    chrome_cpu_write(&writer);
    write_waits(&writer);
    write_collectors(&writer);
    chrome_counters_write(&writer);
    chrome_close(&writer);
}
