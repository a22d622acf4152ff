/* Cuts a feed into intervals that meet exactly, and gives out the profiles of each once it is
 * final.
 *
 * The cuts depend on the records alone, and not on when they are read, so every event is in one
 * profile however far the reader falls behind. For one thread. */
#pragma once

#include "live/trace_feed.h"
#include "model/profile.h"

/* Gets the CPU, the heap and the waits in turn, unless they have no samples. The inuse measures are
 * the levels at the interval's end, and the others cover the interval alone. `to_ns` is a multiple
 * of the length, even if the recording ends sooner. The sink may change the profile. */
typedef void (*IntervalSink)(void *context, Subject subject, int64_t to_ns, Profile *profile);

typedef struct Intervals Intervals;

/* The feed must outlast it. */
Intervals *intervals_new(TraceFeed *feed, int64_t length_ns, IntervalSink sink, void *context);
void intervals_free(Intervals *intervals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intervals, intervals_free)

typedef enum {
    INTERVALS_READ,
    INTERVALS_GAP,    /* a stretch was gone before it could be read; the next call goes on */
    INTERVALS_FAILED, /* for good */
} IntervalsStatus;

/* Reads all that the feed holds and, if it has ended, gives out the rest. */
IntervalsStatus intervals_read(Intervals *intervals, GError **error);
