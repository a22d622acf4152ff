/* The clock of the agent's events. Signal-safe. */
#pragma once

#if defined(__x86_64__)
#include "channel/counter_x86_64.h"
#else
#error "Sonde has no counter for this processor"
#endif

#include <stdbool.h>
#include <time.h>

/* 0 if there is no such clock. */
static inline uint64_t stamp_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* Of Unix time over the monotonic clock. It changes when the time is set, or the machine sleeps. */
static inline int64_t stamp_unix_lead_ns(void)
{
    return (int64_t)(stamp_clock_ns(CLOCK_REALTIME) - stamp_clock_ns(CLOCK_MONOTONIC));
}

static inline uint64_t stamp_now(bool use_counter)
{
    return use_counter ? counter_read_ordered() : stamp_clock_ns(CLOCK_MONOTONIC);
}
