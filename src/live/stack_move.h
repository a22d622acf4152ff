/* Moves the stacks that are still needed to a new table, so that the old one can be freed. */
#pragma once

#include "model/stacks.h"

typedef struct {
    const StackTable *from;
    StackTable *to;
    VEC(FrameId) frames; /* these two are by the old ids, and hold ids of the new table's segment */
    VEC(StackId) stacks;
} StackMove;

/* `to` must be new, and must next be given the start of a segment. */
StackMove stack_move_begin(const StackTable *from, StackTable *to);

/* The stack's id in the new table. Frames keep their identity, so names that come later find them.
 */
StackId stack_move(StackMove *move, StackId stack);

void stack_move_clear(StackMove *move);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackMove, stack_move_clear)
