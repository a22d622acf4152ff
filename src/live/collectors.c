#include "live/collectors.h"

#include "base/error.h"
#include "model/value_limit.h"

enum {
    COMMAND_KEY = 1 /* of the process that the recorder started or attached to */
};

typedef struct {
    ProcessKey process;
    int64_t found_ns;
    uint32_t knowledge;
    GcCounters counters;
    GcCounters seen; /* the sums of its events, until it has totals */
    int64_t heap_bytes;
} LiveCollector;

struct LiveCollectors {
    const Census *census;
    GHashTable *running; /* by key */
    GHashTable *ended;   /* in this segment: an end can overtake the last totals */
    uint32_t last_key;
    uint32_t last_old_key; /* keys rise, so one up to this is only being declared again */
    uint32_t knowledge_of_ended;
    bool has_segment;
    int64_t carried_until_ns; /* totals up to this time are from segments that are missing */
    TraceSettings settings;   /* its text is not valid */
    GcSums sums;
};

LiveCollectors *live_collectors_new(const Census *census)
{
    LiveCollectors *collectors = g_new(LiveCollectors, 1);
    *collectors = (LiveCollectors){
        .census = census,
        .running = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .ended = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .knowledge_of_ended = UINT32_MAX,
    };
    return collectors;
}

void live_collectors_free(LiveCollectors *collectors)
{
    g_hash_table_unref(collectors->running);
    g_hash_table_unref(collectors->ended);
    g_free(collectors);
}

static LiveCollector *find(const LiveCollectors *collectors, uint32_t key)
{
    LiveCollector *running = g_hash_table_lookup(collectors->running, GUINT_TO_POINTER(key));
    return running ? running : g_hash_table_lookup(collectors->ended, GUINT_TO_POINTER(key));
}

/* Sets aside those whose process has ended, or has made this `exec`, which may be NULL. */
static void sweep(LiveCollectors *collectors, const TraceProgram *exec)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, collectors->running);
    for (void *key, *value; g_hash_table_iter_next(&iterator, &key, &value);) {
        const LiveCollector *collector = value;
        bool is_replaced = exec && exec->process.number == collector->process.number &&
                           exec->time_ns > collector->found_ns;
        if (!is_replaced && census_is_running(collectors->census, collector->process))
            continue;
        collectors->knowledge_of_ended &= collector->knowledge;
        g_hash_table_iter_steal(&iterator);
        g_hash_table_insert(collectors->ended, key, value);
    }
}

static void begin_segment(LiveCollectors *collectors, const TraceSegment *segment)
{
    if (!collectors->has_segment)
        collectors->carried_until_ns = segment->index ? segment->time_ns : -1;
    collectors->has_segment = true;
    sweep(collectors, NULL);
    g_hash_table_remove_all(collectors->ended);
    collectors->last_old_key = collectors->last_key;
}

static void declare(LiveCollectors *collectors, const TraceCollector *declared)
{
    LiveCollector *collector = find(collectors, declared->key);
    if (!collector && declared->key > collectors->last_old_key) {
        collector = g_new(LiveCollector, 1);
        *collector = (LiveCollector){.process = declared->process, .found_ns = declared->time_ns};
        g_hash_table_insert(collectors->running, GUINT_TO_POINTER(declared->key), collector);
        collectors->last_key = MAX(collectors->last_key, declared->key);
        collectors->sums.collector_count++;
    }
    if (collector)
        collector->knowledge = declared->knowledge;
}

static bool saw_start(const LiveCollectors *collectors, const LiveCollector *collector)
{
    return (collector->process.number == COMMAND_KEY && !collectors->settings.is_attached) ||
           census_saw_exec(collectors->census, collector->process);
}

static bool add_totals(LiveCollectors *collectors, const TraceGcTotals *totals, GError **error)
{
    if (!gc_counters_check(totals, error))
        return false;
    LiveCollector *collector = find(collectors, totals->collector);
    if (!collector)
        return true;
    GcCounters rise = gc_counters_since(collector->counters, gc_counters_of(totals));
    bool is_carried = totals->time_ns <= collectors->carried_until_ns;
    GcCounters past = {0};
    if (is_carried)
        past = rise;
    else if (!collector->counters.collections && !saw_start(collectors, collector))
        past = gc_counters_past(rise, collector->seen);
    gc_counters_add(&collector->counters, rise);
    collector->heap_bytes = (int64_t)totals->heap_bytes;

    GcSums *sums = &collectors->sums;
    GcCounters recent = gc_counters_since(past, rise);
    bool is_from_parent = !is_carried && collector->process.number != COMMAND_KEY;
    gc_counters_add(&sums->counters, is_from_parent ? recent : rise);
    gc_counters_add(&sums->in_interval, recent);
    sums->max_pause_ns = MAX(sums->max_pause_ns, (int64_t)totals->max_pause_ns);
    sums->max_heap_bytes = MAX(sums->max_heap_bytes, (int64_t)totals->max_heap_bytes);
    return true;
}

static void see(LiveCollectors *collectors, uint32_t key, GcCounters event)
{
    LiveCollector *collector = find(collectors, key);
    if (collector && !collector->counters.collections)
        gc_counters_add(&collector->seen, event);
}

static bool add_collection(LiveCollectors *collectors, const TraceCollection *event, GError **error)
{
    if (!gc_counters_check_collection(event, error))
        return false;
    GcCounters counters = {.collections = 1, .total_ns = (int64_t)event->duration_ns};
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        counters.phase_ns[phase] = (int64_t)event->phase_ns[phase];
    see(collectors, event->collector, counters);
    return true;
}

static bool add_pause(LiveCollectors *collectors, const TraceGcPause *pause, GError **error)
{
    GcSums *sums = &collectors->sums;
    if (pause->duration_ns >= VALUE_LIMIT)
        return error_set(error, "a collector's pause is impossibly long");
    sums->interval_max_pause_ns = MAX(sums->interval_max_pause_ns, (int64_t)pause->duration_ns);
    see(collectors, pause->collector, (GcCounters){.pause_ns = (int64_t)pause->duration_ns});
    return true;
}

static bool add_block(LiveCollectors *collectors, const TraceGcAlloc *event, GError **error)
{
    if (event->size_bytes >= VALUE_LIMIT)
        return error_set(error, "a collector's block is impossibly large");
    Block block = {.alloc_ns = event->time_ns, .size_bytes = (int64_t)event->size_bytes};
    Estimate bytes = weight_under(&collectors->settings, &block).bytes;
    estimate_add(&collectors->sums.allocated_bytes, bytes);
    estimate_add(&collectors->sums.interval_bytes, bytes);
    return true;
}

bool live_collectors_add(LiveCollectors *collectors, const TraceRecord *record, GError **error)
{
    switch (record->kind) {
    case TRACE_GC_TOTALS:
        return add_totals(collectors, &record->gc_totals, error);
    case TRACE_GC_PAUSE:
        return add_pause(collectors, &record->gc_pause, error);
    case TRACE_COLLECTION:
        return add_collection(collectors, &record->collection, error);
    case TRACE_GC_ALLOC:
        return add_block(collectors, &record->gc_alloc, error);
    case TRACE_COLLECTOR:
        declare(collectors, &record->collector);
        break;
    case TRACE_SEGMENT:
        begin_segment(collectors, &record->segment);
        break;
    case TRACE_SETTINGS:
        collectors->settings = record->settings;
        break;
    case TRACE_PROGRAM:
        if (record->program.is_exec)
            sweep(collectors, &record->program);
        break;
    default:
        break;
    }
    return true;
}

GcSums live_collectors_sums(LiveCollectors *collectors)
{
    sweep(collectors, NULL);
    GcSums sums = collectors->sums;
    sums.knowledge = collectors->knowledge_of_ended;
    g_autoptr(GList) running = g_hash_table_get_values(collectors->running);
    for (GList *link = running; link; link = link->next) {
        const LiveCollector *collector = link->data;
        sums.knowledge &= collector->knowledge;
        sums.heap_bytes = MIN(sums.heap_bytes + collector->heap_bytes, (int64_t)VALUE_LIMIT);
    }
    return sums;
}

void live_collectors_end_interval(LiveCollectors *collectors)
{
    collectors->sums.in_interval = (GcCounters){0};
    collectors->sums.interval_max_pause_ns = 0;
    collectors->sums.interval_bytes = (Estimate){0};
}
