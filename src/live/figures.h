/* One record of statistics, and its line of text or JSON. */
#pragma once

#include "live/collectors.h"
#include "live/sections.h"

typedef struct {
    TraceTick tick;
    int64_t interval_ns;
    Headcount count;
    MemorySums memory;

    bool knows_allocated;
    bool knows_live;
    Weight live;
    Weight allocated;
    int64_t interval_bytes;
    int64_t interval_objects;
    uint32_t heap_count;
    int64_t lost_heap_events;

    bool knows_cpu;
    int64_t cpu_ns;
    int64_t interval_cpu_ns;
    int64_t lost_samples;

    GcSums gc;

    Ranking top_cpu;
    Ranking top_heap;
} Figures;

/* Ends in a newline. The rankings must be settled. The caller frees it. */
char *figures_line(const Figures *figures, Sections sections);
