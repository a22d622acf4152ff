#include "model/recording.h"

#include "base/error.h"
#include "base/late_sort.h"
#include "model/collector_table.h"
#include "model/message_table.h"
#include "model/pool_table.h"
#include "model/zone_table.h"

enum {
    SAMPLES_PER_PAGE = 1 << 18
};

Recording *recording_new(void)
{
    Recording *recording = g_new0(Recording, 1);
    recording->settings.command = recording->settings.recorder_version = "";
    recording->last_pause_ns = -1;
    recording->recent_origins = g_new0(RecentOrigin, RECENT_ORIGINS);
    stack_table_init(&recording->stacks);
    return recording;
}

void recording_free(Recording *recording)
{
    if (recording->timeline)
        recording->free_timeline(recording->timeline);
    g_clear_pointer(&recording->zones, zone_table_free);
    g_clear_pointer(&recording->messages, message_table_free);
    g_clear_pointer(&recording->pools, pool_table_free);
    g_clear_pointer(&recording->collectors, collector_table_free);
    stack_table_clear(&recording->stacks);
    vec_each (process, &recording->processes) {
        memory_history_clear(&process->memory);
        vec_clear(&process->execs);
    }
    vec_clear(&recording->processes);
    vec_each (thread, &recording->threads)
        wait_list_clear(&thread->waits);
    vec_clear(&recording->threads);
    vec_clear(&recording->origins);
    vec_each (heap, &recording->heaps)
        heap_destroy(*heap);
    vec_clear(&recording->heaps);
    vec_clear(&recording->ticks);
    vec_clear(&recording->marks);
    memory_draft_reset(&recording->draft);
    vec_clear(&recording->warnings);
    vec_clear(&recording->cpu_samples);
    event_index_clear(&recording->cpu_index);
    event_sums_clear(&recording->cpu_sums);
    interner_clear(&recording->wait_scenes);
    interner_clear(&recording->process_keys);
    interner_clear(&recording->thread_keys);
    interner_clear(&recording->origin_keys);
    interner_clear(&recording->warning_keys);
    g_free(recording->recent_origins);
    g_free(recording);
}

Recording *recording_read(int fd, GError **error)
{
    g_autoptr(Recording) recording = recording_new();
    g_autoptr(TraceReader) reader = trace_reader_new(recording_add, recording);
    if (!trace_reader_feed_fd(reader, fd, error))
        return NULL;

    recording->extent = trace_reader_extent(reader);
    if (!recording->extent.whole_bytes && !recording->extent.partial_bytes) {
        error_set(error, "not a Sonde trace: it is empty");
        return NULL;
    }
    return g_steal_pointer(&recording);
}

bool recording_is_complete(const Recording *recording)
{
    return recording->has_end && !recording->extent.partial_bytes;
}

const Process *recording_command(const Recording *recording)
{
    vec_each (process, &recording->processes) {
        if (process->is_command)
            return process;
    }
    return NULL;
}

/* Origins are numbered in order of arrival, so their numbers must not break a tie. */
static int compare_samples(const void *left, const void *right, void *recording)
{
    const CpuSample *a = left, *b = right;
    if (a->time_ns != b->time_ns)
        return COMPARE(a->time_ns, b->time_ns);
    Origin from_a = recording_origin(recording, a->origin);
    Origin from_b = recording_origin(recording, b->origin);
    int order = COMPARE(from_a.thread, from_b.thread);
    order = order ? order : COMPARE(from_a.stack.index, from_b.stack.index);
    order = order ? order : COMPARE(a->cpu_ns, b->cpu_ns);
    return order ? order : COMPARE(a->count, b->count);
}

static void sort_samples(Recording *recording)
{
    LateArray samples = {recording->cpu_samples.items, sizeof(CpuSample),
                         recording->cpu_samples.count, recording->sorted_sample_count};
    size_t intact_count = late_sort(samples, compare_samples, recording);
    event_index_truncate(&recording->cpu_index, intact_count / SAMPLES_PER_PAGE);
    recording->sorted_sample_count = samples.count;
    recording->summed_count = SIZE_MAX;
}

CpuSamples recording_cpu_samples(Recording *recording, int64_t from_ns, int64_t to_ns)
{
    if (recording->sorted_sample_count < recording->cpu_samples.count)
        sort_samples(recording);

    size_t first = vec_partition_point(&recording->cpu_samples, sample, sample->time_ns < from_ns);
    size_t end = vec_partition_point(&recording->cpu_samples, sample, sample->time_ns < to_ns);
    if (end <= first)
        return (CpuSamples){0};
    return (CpuSamples){recording->cpu_samples.items + first, end - first};
}

static void read_samples(const void *context, size_t first, size_t end, EventSums *sums)
{
    const Recording *recording = context;
    for (size_t i = first; i < end; i++) {
        const CpuSample *sample = &recording->cpu_samples.items[i];
        if (i + EVENT_SUMS_LOOKAHEAD < end)
            event_sums_expect(sums, sample[EVENT_SUMS_LOOKAHEAD].origin.index);
        event_sums_add(sums, sample->origin.index, (Estimate){sample->count, sample->count},
                       cpu_sample_time(sample));
    }
}

/* One report asks several times, and a page asks for several reports of one range. */
const EventSums *recording_cpu_sums(Recording *recording, int64_t from_ns, int64_t to_ns)
{
    EventSums *sums = &recording->cpu_sums;
    CpuSamples samples = recording_cpu_samples(recording, from_ns, to_ns);
    size_t first = samples.count ? (size_t)(samples.items - recording->cpu_samples.items) : 0;
    if (first == recording->first_summed && samples.count == recording->summed_count)
        return sums;

    event_sums_reset(sums);
    EventSource source = {&recording->cpu_index, SAMPLES_PER_PAGE, read_samples, recording};
    event_sums_add_run(sums, &source, first, first + samples.count);
    recording->first_summed = first;
    recording->summed_count = samples.count;
    return sums;
}

Waits recording_waits(Recording *recording, uint32_t thread, int64_t from_ns, int64_t to_ns)
{
    return wait_list_range(&recording->threads.items[thread].waits, &recording->wait_scenes,
                           from_ns, to_ns);
}

void recording_settle(Recording *recording)
{
    recording_cpu_samples(recording, 0, 0);
    for (uint32_t i = 0; i < recording->threads.count; i++)
        recording_waits(recording, i, 0, 0);
}

int64_t recording_thread_end(const Recording *recording, uint32_t thread)
{
    const Thread *known = &recording->threads.items[thread];
    int64_t end_ns = MIN(known->end_ns, recording->processes.items[known->process].end_ns);
    return MIN(end_ns, recording->end_ns);
}

int64_t recording_heap_end(const Recording *recording, const Heap *heap)
{
    /* The kernel times the end and the agent the events, and their clocks may differ a little. */
    int64_t end_ns = MIN(heap->exec_ns, recording->processes.items[heap->process].end_ns);
    return MAX(end_ns, MAX(heap->start_ns, heap->last_event_ns) + 1);
}
