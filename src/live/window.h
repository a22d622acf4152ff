/* The sums that a range of time collects for one family of measures, and their profile. */
#pragma once

#include "live/sheet.h"
#include "model/measure.h"
#include "model/profile.h"

/* The columns of a sheet: a count and a value first, as in a profile. The heap has them all. */
enum {
    COLUMN_COUNT,
    COLUMN_VALUE,
    COLUMN_LIVE_OBJECTS,
    COLUMN_LIVE_BYTES,
    COLUMN_LEFT_OBJECTS, /* never freed by processes that have ended */
    COLUMN_LEFT_BYTES,
};

typedef struct {
    Measure measure; /* of the family of cpu, wait or alloc_space */
    int64_t from_ns; /* inclusive */
    int64_t to_ns;   /* exclusive */
    bool has_levels; /* its live and left columns also count all that came before it */
    Sheet sheet;
    int64_t losses[LOSS_KIND_COUNT];
} Window;

/* `selection` has the window's range, on a recording with its stacks and settings. With
 * `is_over`, what was never freed counts as live, as it does in `top`. */
Profile *window_profile(const Window *window, const Selection *selection, bool is_over);

/* Gives a profile of waits the types of Go's block profile. */
void window_name_as_block(Profile *profile);
