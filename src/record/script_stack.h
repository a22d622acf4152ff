/* The frames that one thread's interpreter has pushed, and their places among its native frames.
 *
 * Each push comes with its native stack. A later stack shares a root part with that, and the first
 * frame after the shared part is the same call of the same function, at another instruction. The
 * script frame goes just inside it. So a push may be made by a helper that has returned since.
 *
 * A longjmp leaves frames that nobody pops. A frame is taken for one of those if the function that
 * pushed it was seen to stay and is now gone, or if more has returned than helpers would explain.
 */
#pragma once

#include "record/journal.h"

typedef struct {
    PlaceId place; /* as pushed */
    uint32_t line;
    StackId native;
    bool is_held; /* by the very function that pushed it */
} ScriptFrame;

/* All zeroes is an empty one. */
typedef struct {
    VEC(ScriptFrame) frames;
    uint64_t overflow; /* pushes beyond the limit */
    VEC(StackId) path; /* scratch */
} ScriptStack;

void script_stack_clear(ScriptStack *stack);
void script_stack_copy(ScriptStack *stack, const ScriptStack *from);
void script_stack_carry(ScriptStack *stack, Journal *journal);

void script_stack_push(ScriptStack *stack, Journal *journal, SourcePlace place, StackId native);
void script_stack_set_line(ScriptStack *stack, uint32_t line);
void script_stack_pop(ScriptStack *stack);

/* A stack of the thread, with its script frames put in. */
StackId script_stack_mix(ScriptStack *stack, Journal *journal, StackId native);
