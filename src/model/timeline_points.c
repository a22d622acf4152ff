#include "model/timeline_points.h"

#include <math.h>

enum {
    BLOCK = 16
};

static const Extremes NO_EXTREMES = {INFINITY, -INFINITY};

/* Keeps what the levels say of the first `count` points. */
static void cut_levels(Points *points, size_t count)
{
    for (size_t i = 0; points->levels && i < POINTS_LEVEL_COUNT; i++) {
        count /= BLOCK;
        points->levels[i].count = MIN(points->levels[i].count, count);
    }
}

static int compare_points(const void *left, const void *right)
{
    const Point *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->value, b->value);
}

void points_settle(Points *points)
{
    if (!points->has_late_points)
        return;
    vec_sort(&points->list, compare_points);
    cut_levels(points, 0);
    points->has_late_points = false;
}

void points_rewind(Points *points, int64_t time_ns)
{
    points->list.count = vec_partition_point(&points->list, point, point->time_ns < time_ns);
    cut_levels(points, points->list.count);
}

void points_clear(Points *points)
{
    for (size_t i = 0; points->levels && i < POINTS_LEVEL_COUNT; i++)
        vec_clear(&points->levels[i]);
    g_clear_pointer(&points->levels, g_free);
    vec_clear(&points->list);
}

/* Takes in a run of the points themselves, at height 0, or of the level under that height. */
static Extremes widen(Extremes sum, const Points *points, size_t height, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        Extremes term = height
                            ? points->levels[height - 1].items[i]
                            : (Extremes){points->list.items[i].value, points->list.items[i].value};
        sum = (Extremes){MIN(sum.min, term.min), MAX(sum.max, term.max)};
    }
    return sum;
}

static void extend_levels(Points *points)
{
    if (!points->levels)
        points->levels = g_new0(PointsLevel, POINTS_LEVEL_COUNT);
    size_t count = points->list.count;
    for (size_t height = 0; height < POINTS_LEVEL_COUNT; height++) {
        count /= BLOCK;
        for (size_t i = points->levels[height].count; i < count; i++)
            vec_push(&points->levels[height],
                     widen(NO_EXTREMES, points, height, i * BLOCK, (i + 1) * BLOCK));
    }
}

static PointGroup group_of(const Points *points, size_t first, size_t end)
{
    PointGroup group = {first, end, NO_EXTREMES};
    size_t height = 0;
    for (; height < POINTS_LEVEL_COUNT && end - first > BLOCK; height++) {
        size_t first_block = (first + BLOCK - 1) / BLOCK;
        size_t end_block = end / BLOCK;
        group.extremes = widen(group.extremes, points, height, first, first_block * BLOCK);
        group.extremes = widen(group.extremes, points, height, end_block * BLOCK, end);
        first = first_block;
        end = end_block;
    }
    group.extremes = widen(group.extremes, points, height, first, end);
    return group;
}

PointGroups points_by_column(Points *points, const Grid *columns)
{
    extend_levels(points);
    PointGroups groups = {0};
    size_t first = vec_partition_point(&points->list, point, point->time_ns < columns->from_ns);
    if (first)
        vec_push(&groups, group_of(points, first - 1, first));
    while (first < points->list.count && points->list.items[first].time_ns < columns->to_ns) {
        size_t column = grid_at(columns, points->list.items[first].time_ns);
        int64_t edge_ns = grid_edge(columns, column + 1);
        size_t end = vec_gallop(&points->list, first + 1, point, point->time_ns < edge_ns);
        vec_push(&groups, group_of(points, first, end));
        first = end;
    }
    return groups;
}

PointGroups points_as_spans(Points *points, const Grid *columns)
{
    extend_levels(points);
    PointGroups groups = {0};
    size_t first = vec_partition_point(&points->list, point, point->time_ns < columns->from_ns);
    while (first < points->list.count) {
        const Point *point = &points->list.items[first];
        if (point_start_ns(point) >= columns->to_ns)
            break;
        size_t end = first + 1;
        if (point->value < (double)columns->each_ns * 2) {
            int64_t limit_ns = MIN(grid_merge_limit(columns, point->time_ns), columns->to_ns);
            end = vec_gallop(&points->list, end, next, next->time_ns < limit_ns);
        }
        vec_push(&groups, group_of(points, first, end));
        if (point->time_ns > columns->to_ns)
            break;
        first = end;
    }
    return groups;
}
