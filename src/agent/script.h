/* The frames that an interpreter pushes and pops. The recorder keeps them, and not we. */
#pragma once

#include "agent/lane.h"
#include "channel/runtime.h"

/* No fewer than this thread has. */
extern THREAD_LOCAL uint32_t script_depth;

/* The lane must have room for a large event. */
void script_write_function(Lane *lane, ChannelScriptKind kind, uint64_t id,
                           const RuntimeFunction *function, uint32_t slot);
