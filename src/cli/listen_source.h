/* The recording behind the page of `record --listen`. It is loaded for the first request, catches
 * up for each one, and is let go when nobody has asked for a while. */
#pragma once

#include "cli/web.h"
#include "live/trace_feed.h"

typedef struct {
    WebSource web; /* its lock guards the rest */
    TraceFeed *feed;
    Sources *sources; /* NULL while nothing is loaded */
    TraceReader *reader;
    uint64_t start; /* the part of the feed that is loaded */
    uint64_t end;
    int64_t asked_us; /* when it was last lent, by g_get_monotonic_time() */
} ListenSource;

/* It must not move afterwards, and borrows the arguments. `names` ends in NULL. */
void listen_source_init(ListenSource *source, TraceFeed *feed, const Invocation *invocation,
                        char *const *names);

/* Frees the recording, if it has not been lent for this long. It never waits. */
void listen_source_release(ListenSource *source, int64_t idle_ns);
