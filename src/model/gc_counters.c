#include "model/gc_counters.h"

#include "base/error.h"
#include "model/value_limit.h"

bool gc_counters_check(const TraceGcTotals *totals, GError **error)
{
    uint64_t bits = totals->collections | totals->total_ns | totals->pause_ns |
                    totals->max_pause_ns | totals->heap_bytes | totals->max_heap_bytes;
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        bits |= totals->phase_ns[phase];
    return bits < VALUE_LIMIT || error_set(error, "a collector's totals are impossibly large");
}

bool gc_counters_check_collection(const TraceCollection *collection, GError **error)
{
    uint64_t bits = collection->duration_ns | collection->heap_bytes;
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        bits |= collection->phase_ns[phase];
    return bits < VALUE_LIMIT || error_set(error, "a collection is impossibly large");
}

GcCounters gc_counters_of(const TraceGcTotals *totals)
{
    GcCounters counters = {.collections = (int64_t)totals->collections,
                           .total_ns = (int64_t)totals->total_ns,
                           .pause_ns = (int64_t)totals->pause_ns};
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        counters.phase_ns[phase] = (int64_t)totals->phase_ns[phase];
    return counters;
}

static void add(int64_t *sum, int64_t term)
{
    *sum = MIN(*sum + term, (int64_t)VALUE_LIMIT);
}

void gc_counters_add(GcCounters *sum, GcCounters term)
{
    add(&sum->collections, term.collections);
    add(&sum->total_ns, term.total_ns);
    add(&sum->pause_ns, term.pause_ns);
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        add(&sum->phase_ns[phase], term.phase_ns[phase]);
}

GcCounters gc_counters_since(GcCounters earlier, GcCounters later)
{
    GcCounters rise = {.collections = MAX(later.collections - earlier.collections, 0),
                       .total_ns = MAX(later.total_ns - earlier.total_ns, 0),
                       .pause_ns = MAX(later.pause_ns - earlier.pause_ns, 0)};
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        rise.phase_ns[phase] = MAX(later.phase_ns[phase] - earlier.phase_ns[phase], 0);
    return rise;
}

GcCounters gc_counters_past(GcCounters first, GcCounters seen)
{
    return first.collections > seen.collections ? gc_counters_since(seen, first) : (GcCounters){0};
}

const char *gc_counters_phase_key(GcPhase phase)
{
    static const char *const KEYS[PHASE_COUNT] = {"prep_ns", "mark_ns", "sweep_ns", "recover_ns"};
    return KEYS[phase];
}
