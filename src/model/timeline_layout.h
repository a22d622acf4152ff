/* The tracks of the timeline, from top to bottom, in lanes of one height.
 *
 * The order follows the CPU time of the whole recording, so that zooming moves nothing. Only the
 * busiest processes are open at first, and only the outer zones of a thread or fiber. */
#pragma once

#include "model/timeline.h"

/* In the order in which a process has them. */
typedef enum {
    TRACK_TOTAL, /* of all processes, if there are several */
    TRACK_MARKS,
    TRACK_PROCESS,
    TRACK_MEMORY,
    TRACK_FRAMES,
    TRACK_GC,
    TRACK_MESSAGES,
    TRACK_THREAD,
    TRACK_FIBER,
    TRACK_PLOT,
    TRACK_KIND_COUNT,
} TrackKind;

#define TRACK_NO_ZONES UINT32_MAX

typedef struct {
    TrackKind kind;
    uint32_t process;
    uint32_t index; /* of its process, thread, zone track or series */
    uint32_t zones; /* the index of a thread's or fiber's zone track */
    Points *points; /* of the kinds that are drawn from points */
    const char *name;
    int64_t process_rank;
    int64_t activity;

    int64_t lane;
    int64_t lane_count;
    int64_t depth;       /* of its zones */
    int64_t shown_depth; /* these take its last lanes */
    bool is_open;        /* of a process */
} Track;

typedef VEC(Track) Tracks;

/* `unfold`, which may be NULL, lists keys with commas between them. A key opens its track, or after
 * a minus closes it. Valid until the timeline is updated. */
Tracks timeline_layout(Timeline *timeline, const Recording *recording, const char *unfold);

typedef struct {
    char text[16];
} TrackKey;

/* What names a process, thread or fiber for as long as the recording lasts. */
TrackKey track_key(const Track *track);
