/* A process's RSS over time, from the readings of both kinds. */
#pragma once

#include "model/memory_history.h"

typedef struct {
    int64_t time_ns;
    int64_t rss_bytes;
    int64_t peak_bytes; /* so far, with what the kernel saw between readings */
    uint32_t threads;
    bool is_cheap;
} RssLevel;

typedef VEC(RssLevel) RssLevels;

/* In order of time, from `from_ns` and before `to_ns`. Brief spikes, as while an array is copied to
 * a larger one, are left out, unless they are so common as to be the way that this RSS swings. */
RssLevels rss_levels_new(const MemoryHistory *history, int64_t from_ns, int64_t to_ns);
