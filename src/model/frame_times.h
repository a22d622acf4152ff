/* The frames of a selection, by series.
 *
 * A frame lasts from one mark to the next of its series and program. It is counted where it starts,
 * and belongs to the thread that ended it. One with a pause of the recording in it is left out. */
#pragma once

#include "model/durations.h"
#include "model/selection.h"
#include "model/time_set.h"

typedef struct {
    const char *name; /* "" for the main series */
    DurationRanks ranks;
    Slowest slowest;
} FrameRow;

typedef VEC(FrameRow) FrameRows;

/* In order of name. `pattern`, which may be NULL, chooses names. */
FrameRows frame_times_new(const Selection *selection, const GRegex *pattern);

/* Whether what lies between two marks of a process is a frame. */
bool frame_times_is_frame(const Recording *recording, const TimeSet *pauses, uint32_t process,
                          int64_t start_ns, int64_t end_ns);
