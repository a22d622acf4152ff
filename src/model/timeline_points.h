/* Values in order of time, with the extremes of any run of them in logarithmic time. All zeroes is
 * an empty list. */
#pragma once

#include "model/timeline_grid.h"

#include <stdbool.h>

typedef struct {
    int64_t time_ns;
    double value;
} Point;

typedef struct {
    double min;
    double max;
} Extremes;

enum {
    POINTS_LEVEL_COUNT = 7
};

typedef VEC(Extremes) PointsLevel;

typedef struct {
    VEC(Point) list;

    /* Private. */
    PointsLevel *levels; /* each sums up blocks of the one below; made when first needed */
    bool has_late_points;
} Points;

/* They may come in any order, but then need points_settle(). */
static inline void points_add(Points *points, int64_t time_ns, double value)
{
    points->has_late_points |= points->list.count && vec_last(&points->list)->time_ns > time_ns;
    vec_push(&points->list, (Point){time_ns, value});
}

void points_settle(Points *points);

/* Forgets those from `time_ns` on. */
void points_rewind(Points *points, int64_t time_ns);

void points_clear(Points *points);

/* The points with indices from `first` and before `end`. */
typedef struct {
    size_t first;
    size_t end;
    Extremes extremes;
} PointGroup;

typedef VEC(PointGroup) PointGroups;

/* A group for each column that has points, after one for the last point before the range. */
PointGroups points_by_column(Points *points, const Grid *columns);

/* For points that stand for stretches, by the time of their end and their length: those that reach
 * into the range, with narrow neighbours in one group. */
PointGroups points_as_spans(Points *points, const Grid *columns);

static inline int64_t point_start_ns(const Point *point)
{
    return point->time_ns - (int64_t)point->value;
}
