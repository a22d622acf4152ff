/* The states that have been registered, and which of them are running on this thread. */
#pragma once

#include "channel/runtime.h"
#include "layout.h"

/* Adds a state or a coroutine until it is closed or collected. Does nothing outside a recording. */
void states_register(lua_State *lua);

/* The states that have calls on this native stack, outermost first, with the coroutines that they
 * have resumed. Returns their number. Signal-safe. */
size_t states_running(const RuntimeStack *stack, const State **found, size_t capacity);
