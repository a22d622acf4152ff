/* What is known of the allocator that serves the program. */
#pragma once

#include "agent/agent.h"

enum {
    ALLOCATOR_MAX_PADDED_BYTES = 16 << 10,
    ALLOCATOR_GRAIN_BYTES = 8, /* no size class ends between two multiples of this */
};

/* Takes the loader's lock. `malloc` is the definition that does the work. */
void allocator_identify(void *malloc);

/* The rest are signal-safe. */
bool allocator_is_glibcs(void);
bool allocator_is_in_glibc(void *function);

/* True for the code of an allocator that is a library of its own. */
bool allocator_has_code_at(const void *address);

/* What the allocator adds to a small block: the rounding to its size class, and any header. 0 for a
 * large block, or if it does not say. It must have served a call already. */
uint32_t allocator_padding(size_t size_bytes);
