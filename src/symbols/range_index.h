/* Finds the address ranges that contain an address. They may nest and overlap. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    uint32_t value;

    /* Private. */
    uint32_t overlapped; /* 1 + the index of the last earlier range that ends after our start */
    uint64_t reach;      /* the greatest end of this range and all earlier ones */
} Range;

/* All zeroes is an empty index. */
typedef struct {
    VEC(Range) ranges;
    size_t sorted_count;
} RangeIndex;

/* Ignores an empty range. Adding invalidates what look-ups returned. */
void range_index_add(RangeIndex *index, uint64_t start, uint64_t end, uint32_t value);

void range_index_clear(RangeIndex *index);

/* Of the ranges that contain `address`, the one with the least or the greatest value, or NULL.
 * The first look-up after an addition sorts the new ranges in. */
const Range *range_index_least(RangeIndex *index, uint64_t address);
const Range *range_index_greatest(RangeIndex *index, uint64_t address);
