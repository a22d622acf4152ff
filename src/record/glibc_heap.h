/* Recognises the memory that glibc's malloc maps, which it does past any hook. */
#pragma once

#include <stdint.h>

/* If an arena's heap, or a block with a mapping of its own, begins at this page, its length.
 * Otherwise 0. */
uint64_t glibc_heap_size_at(uint32_t tid, uint64_t address);
