/* The reading end of one ring of zone events. The program may change any byte at any time. Each
 * function that returns false has found the ring corrupt. */
#pragma once

#include "record/zone_log.h"

/* The latest pause, in stamps. A new agent starts before it can be told of one, so its events are
 * judged by the recorder too. */
typedef struct {
    uint64_t start;
    uint64_t end; /* UINT64_MAX while it lasts */
} Pause;

static inline bool pause_covers(const Pause *pause, uint64_t stamp)
{
    return stamp < pause->end && stamp >= pause->start;
}

typedef struct {
    ChannelRing *ends;
    const ZoneSlot *slots;
    uint64_t head;
    uint64_t tail;
    uint64_t released;
    uint64_t supplied; /* the slots up to here have pages */
    uint32_t tid;      /* that wrote the next event, as its process numbers it */
} ZoneReader;

ZoneReader zone_reader_open(ChannelHeader *header, ChannelShape shape, size_t ring);

/* Takes in what has been published since the last call. */
bool zone_reader_refresh(ZoneReader *reader);

/* Gives the time of the next event, or TIME_NEVER if this round has none, and updates `tid`. */
bool zone_reader_peek(ZoneReader *reader, const Timebase *time, int64_t *next_ns);

/* After a peek, handles that event and some that follow it up to `until_ns`. */
bool zone_reader_consume(ZoneReader *reader, Session *session, Thread *thread, const Pause *pause,
                         int64_t until_ns);

/* Gives the room of the handled events back to the writer. */
void zone_reader_release(ZoneReader *reader);
