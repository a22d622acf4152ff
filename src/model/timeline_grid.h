/* A range of time, cut into the columns in which it is drawn. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

typedef struct {
    int64_t from_ns;
    int64_t to_ns;
    int64_t each_ns; /* the last may be shorter */
    size_t count;
} Grid;

/* At most `width` of them, and none if the range is empty. */
static inline Grid grid_new(int64_t from_ns, int64_t to_ns, int64_t width)
{
    if (to_ns <= from_ns)
        return (Grid){from_ns, from_ns, .each_ns = 1};
    int64_t each_ns = (to_ns - from_ns - 1) / width + 1;
    return (Grid){from_ns, to_ns, each_ns, (size_t)((to_ns - from_ns - 1) / each_ns + 1)};
}

/* Where a column starts. Those past the last start at the end of the range. */
static inline int64_t grid_edge(const Grid *columns, size_t column)
{
    return column < columns->count ? columns->from_ns + (int64_t)column * columns->each_ns
                                   : columns->to_ns;
}

/* The column of a time, or the first for one before the range. */
static inline size_t grid_at(const Grid *columns, int64_t time_ns)
{
    return (size_t)(MAX(time_ns - columns->from_ns, 0) / columns->each_ns);
}

/* Things that end before this time merge with a narrow one that starts at `start_ns`. The limits
 * lie on a grid that does not move with the range, so that panning leaves the groups as they are.
 */
static inline int64_t grid_merge_limit(const Grid *columns, int64_t start_ns)
{
    int64_t cell_ns = MIN(columns->each_ns, INT64_MAX / 4) * 4;
    int64_t floor_ns = start_ns - start_ns % cell_ns;
    return floor_ns + MIN(cell_ns, INT64_MAX - floor_ns);
}

/* As vec_partition_point(), given that it is at least `first`, in time that grows with the
 * logarithm of the distance from there. */
#define vec_gallop(vec, first, item, is_before)                  \
    ({                                                           \
        size_t base_ = (first);                                  \
        size_t step_ = 1;                                        \
        for (; base_ + step_ <= (vec)->count; step_ *= 2) {      \
            __auto_type item = (vec)->items + base_ + step_ - 1; \
            if (!(is_before))                                    \
                break;                                           \
            base_ += step_;                                      \
        }                                                        \
        for (step_ /= 2; step_; step_ /= 2) {                    \
            if (base_ + step_ > (vec)->count)                    \
                continue;                                        \
            __auto_type item = (vec)->items + base_ + step_ - 1; \
            base_ += (is_before) ? step_ : 0;                    \
        }                                                        \
        base_;                                                   \
    })
