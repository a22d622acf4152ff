/* The time-stamp counter, and what else the rings need of the processor. */
#pragma once

#include <stdint.h>

/* Where the kernel keeps its own time by this source, it has found the counter steady and equal
 * on all processors. */
#define COUNTER_CLOCK_SOURCE "tsc"

/* May be read ahead of earlier loads, so it cannot order events across threads. */
static inline uint64_t counter_read(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uint64_t counter_read_ordered(void)
{
    __builtin_ia32_lfence();
    return __builtin_ia32_rdtsc();
}

/* Takes the line from the reader's cache. Compilers emit only a prefetch for reading, unless they
 * are told of the processor. */
static inline void prefetch_to_write(const char *address)
{
    __asm__("prefetchw %0" : : "m"(*address));
}
