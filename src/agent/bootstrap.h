/* Memory for whatever allocates while we are still looking for the real allocator, as dlsym or a
 * library that wraps it may. It is never reused. */
#pragma once

#include "agent/agent.h"

enum {
    BOOTSTRAP_BYTES = 64 << 10
};

extern HIDDEN char bootstrap_memory[BOOTSTRAP_BYTES];

static inline bool bootstrap_owns(const void *block)
{
    return (uintptr_t)block - (uintptr_t)bootstrap_memory < BOOTSTRAP_BYTES;
}

void *bootstrap_malloc(size_t size);
void *bootstrap_calloc(size_t count, size_t size);

/* Moves a block of ours, or none, to wherever malloc now allocates. */
void *bootstrap_realloc(void *old, size_t size);
