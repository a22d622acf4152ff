#include "model/pace.h"

#include "base/units.h"
#include "model/growth.h"

#include <math.h>

enum {
    MIN_BINS = 32,
    MAX_BINS = 1024,
    EVENTS_PER_BIN = 32, /* so that a bin is not empty by chance */
    NEIGHBOURS = 8,      /* on each side, so that an idle server's timer tick is not work */
};

/* A process that ends sooner never got past starting up, and is judged as the start of a run. */
#define SHORTEST_RUN_NS (100 * NS_PER_MS)
#define SHORTEST_LOAD_NS (500 * NS_PER_MS)

#define IDLE_SHARE 0.05 /* of the mean activity */
#define MOSTLY_BUSY 0.4 /* of the run */

typedef struct {
    double allocations;
    double frees;
    double cpu_ns;
} Activity;

typedef VEC(Activity) Bins;

static double wall_position(const Pace *pace, int64_t time_ns)
{
    double position = (double)(time_ns - pace->start_ns) / pace->span_ns[CLOCK_WALL];
    return CLAMP(position, 0, 1);
}

static size_t bin_at(double position, size_t bin_count)
{
    return MIN((size_t)(position * (double)bin_count), bin_count - 1);
}

double pace_position(const Pace *pace, Clock clock, int64_t time_ns)
{
    double position = wall_position(pace, time_ns);
    if (clock == CLOCK_WALL || !pace->edges.count)
        return position;
    size_t bin_count = pace->edges.count - 1;
    size_t bin = bin_at(position, bin_count);
    const double *edge = &pace->edges.items[bin];
    return edge[0] + (edge[1] - edge[0]) * (position * (double)bin_count - (double)bin);
}

static bool is_work(const Pace *pace, size_t bin)
{
    return pace->edges.items[bin + 1] > pace->edges.items[bin];
}

int64_t pace_steady_until(const Pace *pace, int64_t time_ns)
{
    double position = 1;
    if (pace->edges.count) {
        size_t bin_count = pace->edges.count - 1;
        size_t bin = bin_at(wall_position(pace, time_ns), bin_count), end = bin + 1;
        while (end < bin_count && is_work(pace, end) == is_work(pace, bin))
            end++;
        position = (double)end / (double)bin_count;
    }
    return MAX(time_ns, pace->start_ns + (int64_t)(position * pace->span_ns[CLOCK_WALL]));
}

static void set_span(Pace *pace, const Selection *selection, const Heap *heap)
{
    int64_t end_ns = recording_heap_end(selection->recording, heap);
    bool holds_at_end = selection->reaches_end
                            ? heap->exec_ns == TIME_NEVER
                            : heap->start_ns < selection->to_ns && selection->to_ns <= end_ns;
    if (!selection->has_process[heap->process] || !holds_at_end)
        return;

    pace->heap = heap;
    pace->start_ns = MAX(heap->start_ns, selection_start_ns(selection));
    int64_t span_ns = MIN(end_ns, selection_end_ns(selection)) - pace->start_ns;
    pace->span_ns[CLOCK_WALL] = pace->span_ns[CLOCK_WORK] =
        (double)(span_ns < SHORTEST_RUN_NS ? 10 * SHORTEST_RUN_NS : span_ns);
}

/* Nothing from `limit_ns` on has a say, so the result stays as it is while a recording grows. */
static Bins count_heap_events(const Pace *pace, size_t cpu_sample_count, int64_t limit_ns)
{
    const Heap *heap = pace->heap;
    size_t bin_count = (heap_first_block_from(heap, limit_ns) + cpu_sample_count) / EVENTS_PER_BIN;
    bin_count = CLAMP(bin_count, MIN_BINS, MAX_BINS);

    Bins bins = {0};
    double width_ns = pace->span_ns[CLOCK_WALL] / (double)bin_count;
    for (size_t i = 0; i < bin_count; i++) {
        int64_t from_ns = MIN(pace->start_ns + (int64_t)(width_ns * (double)i), limit_ns);
        int64_t to_ns = MIN(pace->start_ns + (int64_t)(width_ns * (double)(i + 1)), limit_ns);
        size_t allocations =
            heap_first_block_from(heap, to_ns) - heap_first_block_from(heap, from_ns);
        size_t frees =
            heap_count_frees_before(heap, to_ns) - heap_count_frees_before(heap, from_ns);
        vec_push(&bins, (Activity){.allocations = (double)allocations, .frees = (double)frees});
    }
    return bins;
}

static Activity mean_of(const Bins *bins, size_t first, size_t end)
{
    Activity mean = {0};
    for (size_t i = first; i < end; i++) {
        mean.allocations += bins->items[i].allocations / (double)(end - first);
        mean.cpu_ns += bins->items[i].cpu_ns / (double)(end - first);
    }
    return mean;
}

static bool is_active(Activity activity, Activity usual)
{
    return activity.allocations > IDLE_SHARE * usual.allocations ||
           activity.cpu_ns > IDLE_SHARE * usual.cpu_ns;
}

static bool is_busy(const Bins *bins, const Activity *bin, Activity usual)
{
    bool is_clearing_up = bin->frees >= 4 && bin->frees > 4 * bin->allocations;
    size_t i = (size_t)(bin - bins->items);
    Activity around = mean_of(bins, i - MIN(i, NEIGHBOURS), MIN(i + NEIGHBOURS + 1, bins->count));
    return !is_clearing_up && is_active(*bin, usual) && is_active(around, usual);
}

/* The time, in bins, at which the clock first shows a position above 0. */
static double bins_until(const Pace *pace, double position)
{
    size_t end = vec_partition_point(&pace->edges, edge, *edge < position);
    const double *edge = &pace->edges.items[end];
    return (double)end - (edge[0] - position) / (edge[0] - edge[-1]);
}

static void set_work_clock(Pace *pace, const Bins *bins)
{
    double bin_count = (double)bins->count;
    Activity usual = mean_of(bins, 0, bins->count);
    Activity work = {0};
    double busy_count = 0;
    vec_push(&pace->edges, 0);
    vec_each (bin, bins) {
        if (is_busy(bins, bin, usual)) {
            busy_count++;
            work.allocations += bin->allocations;
            work.frees += bin->frees;
        }
        vec_push(&pace->edges, busy_count);
    }

    /* By this clock, a start-up with nothing after it would look like a leak. So a small part of
     * the run counts as load only if it lasted, and gave memory back as serving requests does. */
    double busy_ns = pace->span_ns[CLOCK_WALL] * busy_count / bin_count;
    bool is_load = busy_ns >= SHORTEST_LOAD_NS && work.frees >= fmax(4, work.allocations / 10);
    if (!is_load && busy_count < MOSTLY_BUSY * bin_count) {
        vec_clear(&pace->edges);
        return;
    }
    vec_each (edge, &pace->edges)
        *edge /= busy_count;
    double rated_bins = bins_until(pace, 1) - bins_until(pace, GROWTH_RATE_START);
    pace->span_ns[CLOCK_WORK] *= rated_bins / bin_count / (1 - GROWTH_RATE_START);
}

static uint32_t process_of(const Recording *recording, OriginId origin)
{
    return recording->threads.items[recording_origin(recording, origin).thread].process;
}

Paces paces_new(const Selection *selection)
{
    Recording *recording = selection->recording;
    size_t count = recording->processes.count;
    Paces paces = {g_new0(Pace, count + 1), count, count};
    vec_each (heap, selection->heaps)
        set_span(&paces.items[(*heap)->process], selection, *heap);

    CpuSamples samples = recording_cpu_samples(recording, selection->from_ns, selection->to_ns);
    g_auto(Arena) scratch = {0};
    size_t *sample_counts = arena_new(&scratch, size_t, count);
    const EventSums *sums = recording_cpu_sums(recording, selection->from_ns, selection->to_ns);
    vec_each (sum, sums)
        sample_counts[process_of(recording, (OriginId){sum->key})] += sum->event_count;

    Bins *bins = arena_new(&scratch, Bins, count);
    for (size_t i = 0; i < count; i++) {
        if (paces.items[i].heap)
            bins[i] = count_heap_events(&paces.items[i], sample_counts[i], selection->to_ns);
    }
    vec_each (sample, &samples) {
        uint32_t i = process_of(recording, sample->origin);
        if (bins[i].count && sample->time_ns >= paces.items[i].start_ns) {
            size_t bin = bin_at(wall_position(&paces.items[i], sample->time_ns), bins[i].count);
            bins[i].items[bin].cpu_ns += (double)sample->cpu_ns;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (bins[i].count)
            set_work_clock(&paces.items[i], &bins[i]);
        vec_clear(&bins[i]);
    }
    return paces;
}

void paces_clear(Paces *paces)
{
    vec_each (pace, paces)
        vec_clear(&pace->edges);
    vec_clear(paces);
}
