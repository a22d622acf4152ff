#include "model/frame_times.h"

#include "model/execs.h"
#include "model/pause_times.h"
#include "model/zone_table.h"

/* A process's last mark, if it was of this series. */
typedef struct {
    const Series *series;
    int64_t time_ns;
} LastMark;

bool frame_times_is_frame(const Recording *recording, const TimeSet *pauses, uint32_t process,
                          int64_t start_ns, int64_t end_ns)
{
    return execs_next_ns(recording, process, start_ns) > end_ns &&
           !(pauses->count && time_set_overlap(pauses, start_ns, end_ns));
}

static FrameRow time_series(const Selection *selection, const Series *series, const TimeSet *pauses,
                            LastMark *last_marks)
{
    const Recording *recording = selection->recording;
    FrameRow row = {.name = series->name};
    Durations durations = {0};
    vec_each (point, &series->points) {
        uint32_t process = recording->threads.items[point->thread].process;
        LastMark start = last_marks[process];
        last_marks[process] = (LastMark){series, point->time_ns};
        if (start.series != series || start.time_ns < selection->from_ns ||
            start.time_ns >= selection->to_ns || !selection_has_thread(selection, point->thread) ||
            !frame_times_is_frame(recording, pauses, process, start.time_ns, point->time_ns))
            continue;
        int64_t duration_ns = point->time_ns - start.time_ns;
        vec_push(&durations, duration_ns);
        durations_offer(&row.slowest,
                        (Instance){start.time_ns, duration_ns, .thread = point->thread});
    }
    row.ranks = durations_rank(&durations);
    vec_clear(&durations);
    return row;
}

static int compare_rows(const void *left, const void *right)
{
    return strcmp(((const FrameRow *)left)->name, ((const FrameRow *)right)->name);
}

FrameRows frame_times_new(const Selection *selection, const GRegex *pattern)
{
    const Recording *recording = selection->recording;
    FrameRows rows = {0};
    if (!recording->zones)
        return rows;

    g_auto(Arena) scratch = {0};
    LastMark *last_marks = arena_new(&scratch, LastMark, recording->processes.count);
    TimeSet pauses = pause_times_new(recording);
    vec_each (series, &recording->zones->frames.series) {
        if (pattern && !g_regex_match(pattern, series->name, 0, NULL))
            continue;
        FrameRow row = time_series(selection, series, &pauses, last_marks);
        if (row.ranks.count)
            vec_push(&rows, row);
    }
    vec_clear(&pauses);
    vec_sort(&rows, compare_rows);
    return rows;
}
