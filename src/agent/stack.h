/* Puts this thread's call stack into a slot of a lane. Signal-safe.
 *
 * The lane must have room for a large event. Each function returns the slot, or CHANNEL_NO_STACK
 * for want of memory, and leaves room for a small event. */
#pragma once

#include "agent/link.h"

#include <ucontext.h>

/* The stack of the hook's caller, without the agent's frames. `site` is a hint that tells call
 * paths apart, best the hook's return address. */
uint32_t stack_report_here(Lane *lane, const void *site);

/* The same without script frames. */
uint32_t stack_report_native(Lane *lane, const void *site);

/* Gives the caller's native frames, and writes nothing. Returns their number. */
size_t stack_copy_here(Lane *lane, uint64_t *frames, size_t capacity);

/* A cut stack of one frame, for a call that has returned to `site` since. */
uint32_t stack_report_site(Lane *lane, const void *site);

/* The stack that a signal interrupted. `is_woven` tells if a runtime gave it frames. */
uint32_t stack_report_interrupted(Lane *lane, const ucontext_t *context, bool *is_woven);
