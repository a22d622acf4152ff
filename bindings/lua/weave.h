/* Reads Lua's calls at the moment of a sample, and puts them in place of the native frames of the
 * virtual machine. It sets no hook, and neither writes to a state nor allocates.
 *
 * A signal may come while Lua is entering or leaving its innermost call, so that one is believed
 * only as far as it can be checked. While a stack is being moved, the sample keeps its native
 * frames alone. All of this is signal-safe. */
#pragma once

#include "channel/runtime.h"
#include "layout.h"

bool weave(RuntimeStack *stack);

static inline bool weave_is_on_stack(const State *state, const Call *call)
{
    return call->function >= state->stack && call->function < state->stack_end + SPARE_SLOTS;
}

/* The closure of a call that may be half made, if it is one of this type. */
const Closure *weave_closure(const RuntimeStack *stack, const Call *call, uint8_t type);
