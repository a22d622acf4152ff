#include "model/plots.h"

#include "base/units.h"
#include "model/zone_table.h"

#include <math.h>

static PlotRow sum_series(const Selection *selection, const Series *series, int64_t *unfit_count)
{
    PlotRow row = {series->name, .min = INFINITY, .max = -INFINITY};
    long double sum = 0; /* which no number of doubles overflows */
    vec_each (point, &series->points) {
        if (point->time_ns < selection->from_ns || point->time_ns >= selection->to_ns ||
            !selection_has_thread(selection, point->thread) ||
            !selection_is_in_zone(selection, point->thread, point->time_ns))
            continue;
        if (!isfinite(point->value)) {
            ++*unfit_count;
            continue;
        }
        row.count++;
        row.min = MIN(row.min, point->value);
        row.max = MAX(row.max, point->value);
        row.last = point->value;
        sum += point->value;
    }
    if (row.count)
        row.mean = (double)CLAMP(sum / row.count, row.min, row.max);
    return row;
}

static int compare_rows(const void *left, const void *right)
{
    return strcmp(((const PlotRow *)left)->name, ((const PlotRow *)right)->name);
}

PlotRows plots_new(const Selection *selection, const GRegex *pattern, Notes *notes)
{
    PlotRows rows = {0};
    if (!selection->recording->zones)
        return rows;

    int64_t unfit_count = 0;
    vec_each (series, &selection->recording->zones->plots.series) {
        if (pattern && !g_regex_match(pattern, series->name, 0, NULL))
            continue;
        PlotRow row = sum_series(selection, series, &unfit_count);
        if (row.count)
            vec_push(&rows, row);
    }
    if (unfit_count)
        notes_add(notes, "%s of the plotted values are infinite or not a number, and are left out",
                  units_count(unfit_count).text);
    vec_sort(&rows, compare_rows);
    return rows;
}
