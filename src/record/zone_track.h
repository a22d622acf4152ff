/* The open zones of one thread or fiber. Whatever the program does, what is written nests. */
#pragma once

#include "record/tasks.h"

enum {
    ZONE_MAX_DEPTH = 1 << 16
};

typedef struct {
    uint64_t token;
    int64_t begin_ns;
    PlaceId site;
    bool is_hidden;  /* it began during a pause, and is not in the trace */
    bool is_over;    /* another thread has ended it, but zones inside it are still open */
    bool interrupts; /* a signal handler began it in the middle of another event */
} OpenZone;

typedef struct {
    VEC(OpenZone) open; /* the outermost first */
    uint32_t excess;    /* how many more are open, beyond ZONE_MAX_DEPTH */
    int64_t last_ns;

    uint32_t fiber;        /* its number, or 0 for a thread's own */
    uint32_t runner_count; /* the threads that are in the fiber */
    uint32_t last_tid;
    uint64_t address;
    char *name;
} ZoneTrack;

void zone_track_clear(ZoneTrack *track);

/* A copy with no runner, for the child of a fork. */
ZoneTrack zone_track_copy(const ZoneTrack *track);

static inline OpenZone *zone_track_innermost(const ZoneTrack *track)
{
    return track->open.count ? vec_last(&track->open) : NULL;
}

void zone_track_begin(ZoneTrack *track, Journal *journal, const Thread *thread, OpenZone zone);

/* Looks no further than the innermost `reach` zones. */
OpenZone *zone_track_find(const ZoneTrack *track, uint64_t token, size_t reach);

/* Ends the innermost zones for as long as they are over. */
void zone_track_settle(ZoneTrack *track, Journal *journal, const Thread *thread, int64_t time_ns);

/* Ends one of its zones, and those inside it. Returns how many of those had not been ended. */
size_t zone_track_end(ZoneTrack *track, Journal *journal, const Thread *thread, OpenZone *zone,
                      int64_t time_ns);

/* Writes the begins of a copy's zones, as of this time. */
void zone_track_resume(ZoneTrack *track, Journal *journal, const Thread *thread, int64_t time_ns,
                       bool is_paused);

/* States its zones in a new segment. */
void zone_track_checkpoint(const ZoneTrack *track, Journal *journal, const Thread *thread);
