/* Keeps running sums of a feed, for scrapers and pushers on any number of threads.
 *
 * Whoever waits for an answer reads the feed on. Between answers a thread of its own does, so that
 * the next finds little left to read; until the first, that thread takes at most 1% of a CPU. */
#pragma once

#include "live/running_sums.h"
#include "live/trace_feed.h"

typedef struct Follower Follower;

/* The feed must outlast it. `unix_lead_ns` is stamp_unix_lead_ns() as the recording began.
 * Fails if no thread can be started. */
Follower *follower_new(TraceFeed *feed, int64_t unix_lead_ns, GError **error);
void follower_free(Follower *follower); /* its windows must be closed */

/* Is asked several times a second by a call that waits, which fails once it has run out. */
typedef struct {
    bool (*has_run_out)(void *context);
    void *context;
} Patience;

/* As running_sums_open(), at `time_ns` or, if that has passed, now. To leave no gap between
 * ranges, open each at the end of the one before, while that is still to come. */
Window *follower_open(Follower *follower, Measure measure, int64_t time_ns, int64_t duration_ns,
                      Patience patience, GError **error);

/* Waits until the window is final, or the recording has ended, and closes it even if it fails. */
Profile *follower_collect(Follower *follower, Window *window, Patience patience, GError **error);

typedef struct {
    Vitals vitals;
    int64_t now_ns; /* on the recording's clock */
    uint64_t trace_bytes;
} FollowerState;

/* After all that the feed holds now. */
bool follower_state(Follower *follower, Patience patience, FollowerState *state, GError **error);
