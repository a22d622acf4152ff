/* Finds the runtimes whose garbage collectors we know: D's and Boehm's.
 *
 * Those that are loaded with the program are found when the agent starts. One that is loaded later,
 * or linked into the executable, gives itself away when it first maps memory. */
#pragma once

#include "agent/agent.h"

/* Each of these keeps errno. The agent must have started. */
void runtimes_find_loaded(void);

/* For private anonymous memory. `site` is where the call of mmap or sbrk returns to. */
void runtimes_notice_map(const void *start, size_t size_bytes, const void *site);

/* To be called before the memory goes. */
void runtimes_notice_unmap(const void *start);

/* True if what is mapped from here is a collector's. Signal-safe. */
bool runtimes_map_heap_from(const void *site);
