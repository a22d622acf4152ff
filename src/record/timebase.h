/* The recording's clock, and the rounds that it advances in.
 *
 * A round covers the time from the previous reading up to `horizon_ns`. The agent's stamps are
 * placed by interpolating between the two readings, so they cannot drift from the kernel's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TIME_NEVER INT64_MAX

typedef struct {
    bool use_counter;
    uint64_t origin_ns; /* on CLOCK_MONOTONIC */
    uint64_t origin_unix_ns;

    int64_t round_start_ns;
    int64_t horizon_ns;
    uint64_t round_start_stamp;
    uint64_t horizon_stamp;
    uint64_t ns_per_stamp; /* in units of 2^-32 */
} Timebase;

void timebase_start(Timebase *timebase);

void timebase_begin_round(Timebase *timebase);

int64_t timebase_now(const Timebase *timebase);

static inline int64_t timebase_from_monotonic(const Timebase *timebase, uint64_t monotonic_ns)
{
    return monotonic_ns > timebase->origin_ns ? (int64_t)(monotonic_ns - timebase->origin_ns) : 0;
}

/* A stamp from before this round is put at its start, and one from after it at TIME_NEVER. */
static inline int64_t timebase_from_stamp(const Timebase *timebase, uint64_t stamp)
{
    if (stamp >= timebase->horizon_stamp)
        return TIME_NEVER;
    if (stamp <= timebase->round_start_stamp)
        return timebase->round_start_ns;
    unsigned __int128 elapsed = stamp - timebase->round_start_stamp;
    return timebase->round_start_ns + (int64_t)(elapsed * timebase->ns_per_stamp >> 32);
}

/* False for a stamp that no honest writer can have made yet. */
bool timebase_is_plausible(const Timebase *timebase, uint64_t stamp);
