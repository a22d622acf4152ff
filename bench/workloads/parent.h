/* Measures the share of a core that a workload's parent, the recorder, uses. */
#pragma once

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    clockid_t clock;
    double start_s;
    double used_before_s;
} ParentWatch;

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        err(1, "clock_gettime");
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline ParentWatch parent_watch_start(void)
{
    clockid_t clock;
    if (clock_getcpuclockid(getppid(), &clock) != 0)
        errx(1, "cannot read the parent's CPU clock");
    return (ParentWatch){clock, seconds_on(CLOCK_MONOTONIC), seconds_on(clock)};
}

static inline void parent_watch_print(ParentWatch watch)
{
    double used_s = seconds_on(watch.clock) - watch.used_before_s;
    printf("{\"parent_share\": %.6f}\n", used_s / (seconds_on(CLOCK_MONOTONIC) - watch.start_s));
}
