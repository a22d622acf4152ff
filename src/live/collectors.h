/* The sums over all garbage collectors. Those that have ended are forgotten when a segment begins,
 * and stay in the sums. */
#pragma once

#include "live/census.h"
#include "model/gc_counters.h"

typedef struct {
    uint32_t collector_count; /* seen so far */
    uint32_t knowledge;       /* the GcKnowledge bits that all of them have */
    GcCounters counters;
    int64_t max_pause_ns;
    int64_t max_heap_bytes; /* of any one */
    int64_t heap_bytes;     /* of those that run */
    Estimate allocated_bytes;

    GcCounters in_interval;
    int64_t interval_max_pause_ns;
    Estimate interval_bytes;
} GcSums;

typedef struct LiveCollectors LiveCollectors;

LiveCollectors *live_collectors_new(const Census *census);
void live_collectors_free(LiveCollectors *collectors);

/* Takes in any record, after the census has. */
bool live_collectors_add(LiveCollectors *collectors, const TraceRecord *record, GError **error);

/* Visits every collector that runs. */
GcSums live_collectors_sums(LiveCollectors *collectors);

void live_collectors_end_interval(LiveCollectors *collectors);
