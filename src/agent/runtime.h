/* Lets a language's binding weave its frames into stacks: see channel/runtime.h. Signal-safe. */
#pragma once

#include "agent/link.h"
#include "channel/runtime.h"
#include "unwind/walk.h"

enum {
    RUNTIME_KNOWN_FUNCTIONS = 4096
};

/* For one lane. All zeroes is a new one. */
typedef struct {
    RuntimeStack stack; /* first, so that the services can find the rest */
    Lane *lane;
    bool is_short_of_room;
    uint64_t known[RUNTIME_KNOWN_FUNCTIONS];
    uint64_t woven[CHANNEL_MAX_FRAMES];
    uint64_t scratch[RUNTIME_SCRATCH_BYTES / sizeof(uint64_t)];
} RuntimeLoom;

/* NULL until a runtime has started. */
extern HIDDEN bool (*_Atomic runtime_weaver)(RuntimeStack *stack);

/* True if `loom->stack` now has the walk with script frames in it. */
bool runtime_weave(RuntimeLoom *loom, Lane *lane, const UnwindRegisters *registers,
                   const UnwindWalk *walk, bool is_interrupted);
