/* The zones of a selection as stacks, with their self time. */
#pragma once

#include "model/zone_walk.h"

/* Those of one path that began on one thread, with one set of labels. */
typedef struct {
    uint32_t thread;
    StackId path; /* counts from 1 in `paths` */
    LabelSetId labels;
    int64_t count;
    int64_t self_ns;
} ZoneStackSum;

typedef struct {
    VEC(TraceStack) paths; /* their frames are the recording's */
    VEC(ZoneStackSum) sums;
} ZoneStacks;

ZoneStacks zone_stacks_new(const Selection *selection, Notes *notes);
void zone_stacks_clear(ZoneStacks *stacks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ZoneStacks, zone_stacks_clear)
