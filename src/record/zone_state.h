/* What the recorder keeps about the zones and fibers of each process and thread. */
#pragma once

#include "channel/zones.h"
#include "record/session.h"
#include "record/zone_track.h"

/* An event, with its detail copied out and checked. */
typedef struct {
    uint64_t word;
    int64_t time_ns;
    bool is_paused;
    bool interrupts;
    uint64_t number;
    const char *text;
    const char *file;
} ZoneNews;

typedef struct {
    ZoneTrack own;
    ZoneTrack *current; /* that, or a fiber's */
    ZoneNews *held;     /* see zone_log.c */
} ThreadZones;

typedef struct {
    PlaceId place;
    FrameId frame; /* none until it is used in this segment */
} ZoneSite;

typedef enum {
    MISUSE_ELSEWHERE,
    MISUSE_NOT_OPEN,
    MISUSE_SKIPPED,
    MISUSE_COUNT
} ZoneMisuse;

typedef struct {
    const ZoneSlot *site_texts; /* in shared memory; NULL if it has no room for sites */
    VEC(ZoneSite) sites;        /* by their places there */
    GHashTable *fibers;         /* ZoneTracks, by address */
    uint32_t fiber_count;
    uint32_t fibers_kept; /* by the last sweep */
    uint64_t misuses[MISUSE_COUNT];
    uint64_t misuses_told[MISUSE_COUNT];
    int64_t tell_ns; /* when to speak of them next, or 0 */
} ProcessZones;

/* Each makes it at the first call. */
ThreadZones *zone_state_of_thread(Thread *thread);
ProcessZones *zone_state_of_process(Process *process);

void zone_state_end_thread(Thread *thread);
void zone_state_end_program(Process *process);

/* Address 0 is the thread itself. A name of "" leaves the fiber the one that it had. */
void zone_state_enter_fiber(Journal *journal, Thread *thread, uint64_t address, const char *name,
                            int64_t time_ns);

/* What the child of a fork goes on with: the zones of the thread that forked, and of all fibers. */
typedef struct ZoneEstate ZoneEstate;
ZoneEstate *zone_estate_new(Thread *thread);
void zone_estate_free(void *estate);
void zone_estate_inherit(ZoneEstate *estate, Journal *journal, Thread *thread, int64_t time_ns,
                         bool is_paused);

void zone_state_checkpoint(Journal *journal, Process *process);
