#include "model/gc_figures.h"

#include "base/units.h"

static GcCounters counters_of(const GcCollection *collection)
{
    GcCounters counters = {.collections = 1, .total_ns = collection->duration_ns};
    memcpy(counters.phase_ns, collection->phase_ns, sizeof counters.phase_ns);
    return counters;
}

static size_t count_totals_before(const Collector *collector, int64_t time_ns)
{
    return vec_partition_point(&collector->totals, totals, totals->time_ns < time_ns);
}

static GcTotals totals_before(const Collector *collector, int64_t time_ns)
{
    size_t count = count_totals_before(collector, time_ns);
    return count ? collector->totals.items[count - 1] : (GcTotals){0};
}

/* The sums of the events that began in a range. */
static GcCounters sum_begun(const Collector *collector, int64_t from_ns, int64_t to_ns)
{
    GcCounters sum = {0};
    vec_each (collection, &collector->collections) {
        if (collection->time_ns >= from_ns && collection->time_ns < to_ns)
            gc_counters_add(&sum, counters_of(collection));
    }
    vec_each (pause, &collector->pauses) {
        if (pause->time_ns >= from_ns && pause->time_ns < to_ns)
            gc_counters_add(&sum, (GcCounters){.pause_ns = pause->duration_ns});
    }
    return sum;
}

/* The last totals, and as much of the next as belongs to what had begun by then. */
static GcCounters counters_before(const Collector *collector, int64_t time_ns)
{
    GcTotals last = totals_before(collector, time_ns);
    size_t next = count_totals_before(collector, time_ns);
    if (next == collector->totals.count)
        return last.counters;

    GcCounters begun = last.counters;
    gc_counters_add(&begun, sum_begun(collector, last.time_ns, time_ns));
    GcCounters excess = gc_counters_since(collector->totals.items[next].counters, begun);
    return gc_counters_since(excess, begun);
}

/* What the sums hold from before the span. */
static GcCounters find_past(const GcFigures *figures, const Selection *selection)
{
    const Collector *collector = figures->collector;
    const GcTotals *first = collector->totals.items;
    if (!first || first->time_ns < selection->from_ns || first->time_ns >= selection->to_ns)
        return (GcCounters){0};
    const Recording *recording = selection->recording;
    bool was_launched = figures->process->is_command && !recording->settings.is_attached &&
                        !recording->first_segment;
    bool saw_start = was_launched || figures->process->exec_ns >= recording->start_ns;
    if (saw_start && collector->found_ns >= figures->process->exec_ns)
        return (GcCounters){0};
    return gc_counters_past(first->counters, sum_begun(collector, 0, first->time_ns));
}

static void sum_totals(GcFigures *figures, const Selection *selection)
{
    const Collector *collector = figures->collector;
    figures->counters = gc_counters_since(counters_before(collector, selection->from_ns),
                                          counters_before(collector, selection->to_ns));
    figures->in_span = gc_counters_since(find_past(figures, selection), figures->counters);

    /* The runtime's longest pause lies in the range if it set its record there. */
    int64_t earlier_ns = totals_before(collector, selection->from_ns).max_pause_ns;
    int64_t later_ns = totals_before(collector, selection->to_ns).max_pause_ns;
    bool is_record = later_ns > earlier_ns && later_ns <= figures->counters.pause_ns;
    bool is_whole = !selection->from_ns && selection->reaches_end;
    if (is_whole || (is_record && figures->pauses.count < (size_t)figures->counters.collections))
        figures->max_pause_ns = is_whole ? later_ns : MAX(figures->max_pause_ns, later_ns);
    else if (!figures->pauses.count && figures->counters.pause_ns)
        figures->knows_max_pause = false;

    if (figures->shutdown)
        figures->counts_shutdown =
            totals_before(collector, TIME_NEVER).counters.collections >
            totals_before(collector, figures->shutdown->time_ns + 1).counters.collections;
}

static void sum_events(GcFigures *figures)
{
    vec_each (collection, &figures->collections)
        gc_counters_add(&figures->counters, counters_of(collection));
    vec_each (pause, &figures->pauses)
        gc_counters_add(&figures->counters, (GcCounters){.pause_ns = pause->duration_ns});
    figures->in_span = figures->counters;
    figures->counts_shutdown = figures->shutdown;
    if (!gc_figures_know(figures, GC_KNOWS_EACH)) {
        figures->knowledge &= GC_KNOWS_HEAP | GC_KNOWS_ALLOCATIONS;
        figures->knows_max_pause = false;
    }
}

static void find_heap(GcFigures *figures, const Selection *selection)
{
    const Collector *collector = figures->collector;
    size_t first = vec_partition_point(&collector->levels, at, at->time_ns < selection->from_ns);
    size_t end = vec_partition_point(&collector->levels, at, at->time_ns < selection->to_ns);
    if (!end) {
        figures->knowledge &= ~(uint32_t)GC_KNOWS_HEAP;
        return;
    }
    GcLevel earlier = first ? collector->levels.items[first - 1] : (GcLevel){0};
    GcLevel later = collector->levels.items[end - 1];
    figures->heap_bytes = later.heap_bytes;
    figures->max_heap_bytes = earlier.heap_bytes;
    for (size_t i = first; i < end; i++)
        figures->max_heap_bytes =
            MAX(figures->max_heap_bytes, collector->levels.items[i].heap_bytes);
    if (later.max_heap_bytes > earlier.max_heap_bytes)
        figures->max_heap_bytes = later.max_heap_bytes;
}

static int compare_collections(const void *left, const void *right)
{
    const GcCollection *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

static int compare_pauses(const void *left, const void *right)
{
    const GcPause *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

static int compare_lengths(const void *left, const void *right)
{
    const GcPause *a = left, *b = right;
    return COMPARE(a->duration_ns, b->duration_ns);
}

static int64_t percentile_ns(const GcFigures *by_length, size_t percent)
{
    return by_length->pauses.items[(by_length->pauses.count * percent + 99) / 100 - 1].duration_ns;
}

static void select_events(GcFigures *figures, const Selection *selection)
{
    vec_each (collection, &figures->collector->collections) {
        if (selection_has_event(selection, collection->time_ns, collection->origin))
            vec_push(&figures->collections, *collection);
    }
    vec_sort(&figures->collections, compare_collections);
    vec_each (collection, &figures->collections) {
        if (collection->is_shutdown)
            figures->shutdown = collection;
    }

    vec_each (pause, &figures->collector->pauses) {
        if (selection_has_event(selection, pause->time_ns, pause->origin))
            vec_push(&figures->pauses, *pause);
    }
    if (!figures->pauses.count)
        return;
    vec_sort(&figures->pauses, compare_lengths);
    figures->median_pause_ns = percentile_ns(figures, 50);
    figures->p90_pause_ns = percentile_ns(figures, 90);
    figures->p99_pause_ns = percentile_ns(figures, 99);
    figures->max_pause_ns = percentile_ns(figures, 100);
    vec_sort(&figures->pauses, compare_pauses);
}

/* False if its program did not run in the range. */
static bool find_span(GcFigures *figures, const Selection *selection)
{
    const Process *process = figures->process;
    bool is_last_program = figures->collector->found_ns >= process->exec_ns;
    int64_t born_ns =
        is_last_program ? MAX(process->start_ns, process->exec_ns) : process->start_ns;
    int64_t gone_ns = is_last_program ? process->end_ns : process->exec_ns;
    figures->start_ns = MAX(selection_start_ns(selection), born_ns);
    figures->end_ns = MAX(MIN(selection_end_ns(selection), gone_ns), figures->start_ns);
    return selection->to_ns > born_ns &&
           (selection->from_ns <= gone_ns ||
            count_totals_before(figures->collector, selection->from_ns) <
                figures->collector->totals.count);
}

/* By process: whether the filter leaves out some of what it did in the range. */
static bool *find_split_processes(const Selection *selection)
{
    const Recording *recording = selection->recording;
    bool *is_split = g_new0(bool, recording->processes.count + 1);
    for (size_t i = 0; i < recording->threads.count; i++)
        is_split[recording->threads.items[i].process] |=
            selection->zone || !selection->has_thread[i];
    return is_split;
}

static int compare_figures(const void *left, const void *right)
{
    const GcFigures *a = left, *b = right;
    int order = COMPARE(MAX(b->counters.total_ns, b->counters.pause_ns),
                        MAX(a->counters.total_ns, a->counters.pause_ns));
    return order ? order : COMPARE(a->collector, b->collector);
}

GcFiguresList gc_figures_new(const Selection *selection)
{
    const Recording *recording = selection->recording;
    bool *is_split = find_split_processes(selection);
    GcFiguresList list = {0};
    Collectors collectors = collector_table_all(recording);
    vec_each (collector, &collectors) {
        GcFigures figures = {
            .collector = collector,
            .process = &recording->processes.items[collector->process],
            .knowledge = collector->knowledge,
            .knows_max_pause = collector_knows(collector, GC_KNOWS_PAUSES),
        };
        if (!selection->has_process[collector->process] || !find_span(&figures, selection))
            continue;
        select_events(&figures, selection);
        if (is_split[collector->process])
            sum_events(&figures);
        else
            sum_totals(&figures, selection);
        find_heap(&figures, selection);
        vec_push(&list, figures);
    }
    g_free(is_split);
    vec_sort(&list, compare_figures);
    return list;
}

void gc_figures_clear(GcFiguresList *list)
{
    vec_each (figures, list) {
        vec_clear(&figures->collections);
        vec_clear(&figures->pauses);
    }
    vec_clear(list);
}

void gc_figures_add_notes(const GcFiguresList *list, const Selection *selection, Notes *notes)
{
    notes_add_recording(notes, selection, SUBJECT_GC);
    vec_each (figures, list) {
        const Collector *collector = figures->collector;
        int64_t unseen = figures->counters.collections - (int64_t)figures->collections.count;
        if (gc_figures_know(figures, GC_KNOWS_EACH | GC_KNOWS_COUNT) && unseen > 0)
            notes_add(notes,
                      "of %s's %s collections in process %u, the trace has %s only in the totals",
                      collector->name, units_count(figures->counters.collections).text,
                      figures->process->pid, units_count(unseen).text);
        if (collector_knows(collector, GC_KNOWS_COUNT) && !gc_figures_know(figures, GC_KNOWS_COUNT))
            notes_add(notes, "only the totals of %s are known, which this filter cannot divide",
                      collector->name);
    }
}
