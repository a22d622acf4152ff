/* Handles the events of many sources in time order.
 *
 * No slack is needed for events still being written. A round reads the clock first and the rings
 * after, and every writer publishes an event before anything that depends on it is stamped. So if
 * an event before the horizon is visible, so is all that it depends on. One that is published late
 * has no dependants yet, and the next round takes it. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

typedef struct Source Source;
struct Source {
    int64_t next_ns; /* the time of its next event; TIME_NEVER if it has none for this round */
    /* Handles the next event, and any that follow up to `until_ns`, and updates `next_ns`. */
    void (*consume)(Source *source, int64_t until_ns);
};

typedef struct {
    VEC(Source *) heap;
} Merge;

/* Enters a source for the coming run. */
void merge_add(Merge *merge, Source *source);

/* Consumes everything before the horizon, and forgets the sources. */
void merge_run(Merge *merge, int64_t horizon_ns);

void merge_clear(Merge *merge);
