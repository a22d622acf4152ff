/* The figures of a garbage collector that add up over time. */
#pragma once

#include "trace/record.h"

#include <glib.h>

typedef struct {
    int64_t collections;
    int64_t total_ns;
    int64_t pause_ns;
    int64_t phase_ns[PHASE_COUNT];
} GcCounters;

/* Each fails if a figure is too large to be real. */
bool gc_counters_check(const TraceGcTotals *totals, GError **error);
bool gc_counters_check_collection(const TraceCollection *collection, GError **error);

/* Of totals that have passed the check. */
GcCounters gc_counters_of(const TraceGcTotals *totals);

/* Saturates, because a trace can claim any size. */
void gc_counters_add(GcCounters *sum, GcCounters term);

/* How far each has risen; 0 for one that has fallen. */
GcCounters gc_counters_since(GcCounters earlier, GcCounters later);

/* What a runtime's first totals hold from before a fork, an attach or the first segment, given the
 * sums of the events that were `seen` until then. */
GcCounters gc_counters_past(GcCounters first, GcCounters seen);

/* The JSON key of a phase's time. */
const char *gc_counters_phase_key(GcPhase phase);
