#include "model/collector_table.h"

#include "base/error.h"
#include "model/recording_keys.h"
#include "model/value_limit.h"

Collectors collector_table_all(const Recording *recording)
{
    const CollectorTable *table = recording->collectors;
    return table ? (Collectors){table->collectors.items, table->collectors.count} : (Collectors){0};
}

static bool declare(Recording *recording, const TraceCollector *declared, GError **error)
{
    const Process *process = recording_find_process(recording, declared->process, error);
    if (!process)
        return false;
    if (!declared->key)
        return error_set(error, "a collector has no key");

    CollectorTable *table = recording->collectors;
    bool added;
    uint32_t index = interner_add(&table->keys, &declared->key, sizeof declared->key, &added);
    if (added)
        vec_push(&table->collectors,
                 (Collector){.process = recording_process_index(recording, process),
                             .found_ns = declared->time_ns});
    Collector *collector = &table->collectors.items[index];
    collector->knowledge = declared->knowledge;
    collector->name = stack_table_keep(&recording->stacks, declared->name);
    collector->version = stack_table_keep(&recording->stacks, declared->version);
    collector->note = stack_table_keep(&recording->stacks, declared->note);
    recording_see_time(recording, declared->time_ns);
    return true;
}

static Collector *find(Recording *recording, uint32_t key, GError **error)
{
    uint32_t index;
    if (interner_find(&recording->collectors->keys, &key, sizeof key, &index))
        return &recording->collectors->collectors.items[index];
    error_set(error, "collector %u is not declared", key);
    return NULL;
}

static bool find_origin(Recording *recording, ThreadKey key, StackId stack, OriginId *origin,
                        GError **error)
{
    uint32_t thread;
    if (!recording_find_thread(recording, key, &thread, error))
        return false;
    *origin = recording_intern_origin(recording, thread, stack);
    return true;
}

static bool add_collection(Recording *recording, const TraceCollection *event, GError **error)
{
    GcCollection collection = {event->time_ns, (int64_t)event->duration_ns,
                               (int64_t)event->heap_bytes, .is_shutdown = event->is_shutdown};
    Collector *collector = find(recording, event->collector, error);
    if (!collector || !gc_counters_check_collection(event, error) ||
        !find_origin(recording, event->thread, event->stack, &collection.origin, error))
        return false;

    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        collection.phase_ns[phase] = (int64_t)event->phase_ns[phase];
    vec_push(&collector->collections, collection);
    recording_see_time(recording, collection.time_ns + collection.duration_ns);
    return true;
}

static bool add_pause(Recording *recording, const TraceGcPause *event, GError **error)
{
    GcPause pause = {event->time_ns, (int64_t)event->duration_ns,
                     .is_shutdown = event->is_shutdown};
    Collector *collector = find(recording, event->collector, error);
    if (!collector || !find_origin(recording, event->thread, event->stack, &pause.origin, error))
        return false;
    if (event->duration_ns >= VALUE_LIMIT)
        return error_set(error, "a collector's pause is impossibly long");
    vec_push(&collector->pauses, pause);
    recording_see_time(recording, pause.time_ns + pause.duration_ns);
    return true;
}

static bool add_block(Recording *recording, const TraceGcAlloc *event, GError **error)
{
    GcBlock block = {.time_ns = event->time_ns, .size_bytes = (int64_t)event->size_bytes};
    Collector *collector = find(recording, event->collector, error);
    if (!collector || !find_origin(recording, event->thread, event->stack, &block.origin, error))
        return false;
    if (event->size_bytes >= VALUE_LIMIT)
        return error_set(error, "a collector's block is impossibly large");
    vec_push(&collector->blocks, block);
    recording_see_time(recording, block.time_ns);
    return true;
}

static void keep_counters(Collector *collector, const TraceGcTotals *stated, int64_t time_ns)
{
    GcTotals last = collector->totals.count ? *vec_last(&collector->totals) : (GcTotals){0};
    GcTotals totals = {MAX(time_ns, last.time_ns), gc_counters_of(stated),
                       (int64_t)stated->max_pause_ns};
    if (totals.max_pause_ns != last.max_pause_ns ||
        memcmp(&totals.counters, &last.counters, sizeof last.counters) != 0)
        vec_push(&collector->totals, totals);
}

static void keep_level(Collector *collector, const TraceGcTotals *stated, int64_t time_ns)
{
    GcLevel last = collector->levels.count ? *vec_last(&collector->levels) : (GcLevel){0};
    GcLevel level = {MAX(time_ns, last.time_ns), (int64_t)stated->heap_bytes,
                     (int64_t)stated->max_heap_bytes};
    if (!collector->levels.count || level.heap_bytes != last.heap_bytes ||
        level.max_heap_bytes != last.max_heap_bytes)
        vec_push(&collector->levels, level);
}

static bool add_totals(Recording *recording, const TraceGcTotals *totals, GError **error)
{
    Collector *collector = find(recording, totals->collector, error);
    if (!collector || !gc_counters_check(totals, error))
        return false;
    /* What the first segment states again was done in those that are missing. */
    bool is_carried = recording->start_ns && totals->time_ns <= recording->start_ns;
    int64_t time_ns = is_carried ? recording->start_ns - 1 : totals->time_ns;
    keep_counters(collector, totals, time_ns);
    keep_level(collector, totals, time_ns);
    recording_see_time(recording, totals->time_ns);
    return true;
}

bool collector_table_add(Recording *recording, const TraceRecord *record, GError **error)
{
    if (!recording->collectors)
        recording->collectors = g_new0(CollectorTable, 1);
    switch (record->kind) {
    case TRACE_COLLECTOR:
        return declare(recording, &record->collector, error);
    case TRACE_COLLECTION:
        return add_collection(recording, &record->collection, error);
    case TRACE_GC_PAUSE:
        return add_pause(recording, &record->gc_pause, error);
    case TRACE_GC_TOTALS:
        return add_totals(recording, &record->gc_totals, error);
    case TRACE_GC_ALLOC:
        return add_block(recording, &record->gc_alloc, error);
    default:
        g_assert_not_reached();
    }
}

void collector_table_free(CollectorTable *table)
{
    if (!table)
        return;
    vec_each (collector, &table->collectors) {
        vec_clear(&collector->totals);
        vec_clear(&collector->levels);
        vec_clear(&collector->collections);
        vec_clear(&collector->pauses);
        vec_clear(&collector->blocks);
    }
    vec_clear(&table->collectors);
    interner_clear(&table->keys);
    g_free(table);
}
