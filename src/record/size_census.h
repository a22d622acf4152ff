/* Counts a heap's small blocks by size class, now and at the most. All zeroes is an empty census.
 *
 * An allocator with size classes puts only like blocks on one page. So a block can be what keeps a
 * half-empty page only if its class has been thinned out. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    SIZE_CENSUS_LIMIT_BITS = 14, /* larger blocks have pages of their own */
    SIZE_CENSUS_CLASSES = 4 * SIZE_CENSUS_LIMIT_BITS,
};

typedef struct {
    uint32_t live[SIZE_CENSUS_CLASSES + 1];
    uint32_t most[SIZE_CENSUS_CLASSES + 1];
} SizeCensus;

/* Four to each doubling, as in jemalloc. */
static inline unsigned size_census_class(uint64_t size_bytes)
{
    uint64_t last = size_bytes > 16 ? size_bytes - 1 : 15;
    unsigned top_bit = 63 - (unsigned)__builtin_clzll(last);
    return top_bit < SIZE_CENSUS_LIMIT_BITS ? 4 * top_bit + (unsigned)(last >> (top_bit - 2) & 3)
                                            : SIZE_CENSUS_CLASSES;
}

static inline void size_census_add(SizeCensus *census, uint64_t size_bytes)
{
    unsigned class = size_census_class(size_bytes);
    if (++census->live[class] > census->most[class])
        census->most[class]++;
}

static inline void size_census_remove(SizeCensus *census, uint64_t size_bytes)
{
    census->live[size_census_class(size_bytes)]--;
}

/* Whether the class has lost more than chance would take from a steady number of samples. */
static inline bool size_census_is_thinned(const SizeCensus *census, uint64_t size_bytes)
{
    unsigned class = size_census_class(size_bytes);
    double live = census->live[class];
    return class < SIZE_CENSUS_CLASSES && census->most[class] > 1.1 * live + 3 * sqrt(live);
}
