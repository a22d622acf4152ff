/* Taking a lane, and writing events into it. Signal-safe. */
#pragma once

#include "agent/link.h"
#include "agent/pages.h"

typedef enum {
    /* An event that can be dropped without making any other wrong. It leaves room for the next. */
    LANE_TO_BEGIN,
    /* The end of a block that the recorder knows. Dropping it would fake a leak. */
    LANE_TO_END,
    /* As LANE_TO_BEGIN, but never waits. */
    LANE_IN_SIGNAL,
    /* What the program or its runtime has to say. It waits for a recorder that makes progress. */
    LANE_TO_TELL,
} LanePurpose;

/* Locks a lane that has room for a small event, and stamps it. Unless the purpose is LANE_TO_END,
 * lane_has_room_for_large() holds too. In exact mode it waits for room. NULL: drop the event. */
Lane *lane_acquire(LanePurpose purpose);

void lane_announce_pages(Lane *lane);

static inline void lane_unlock(Lane *lane)
{
    atomic_store_explicit(&lane->locked, false, memory_order_release);
}

/* The agent maps its pages while it holds a lane, so this is where the recorder hears of them. */
static inline void lane_release(Lane *lane)
{
    if (unlikely(agent_link->pages_announced != pages_count))
        lane_announce_pages(lane);
    lane_unlock(lane);
}

enum {
    LANE_SMALL_ROOM_BYTES = 128,
    LANE_LARGE_ROOM_BYTES = 2 * CHANNEL_MAX_EVENT_BYTES + LANE_SMALL_ROOM_BYTES,
};

/* True if an event of any size fits, and a small one after it. */
static inline bool lane_has_room_for_large(Lane *lane)
{
    return ring_has_room(&lane->ring, LANE_LARGE_ROOM_BYTES);
}

static inline void *lane_reserve(Lane *lane, size_t size_bytes)
{
    return ring_reserve(&lane->ring, size_bytes);
}

/* Fills in the header of a reserved event, and makes it visible. It then outlives any ending. */
static inline void lane_publish(Lane *lane, ChannelEvent *event, ChannelEventKind kind,
                                size_t size_bytes, uint32_t slot)
{
    size_t words = (size_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    *event = (ChannelEvent){kind & 0xff, words & 0xfff, slot & 0xfff, lane->tid, lane->stamp};
    ring_publish(&lane->ring, words);
}

/* Counts a dropped event in one of ChannelHeader's counters, if anyone is still recording. */
#define lane_count_lost(counter) (link_ensure() ? (void)agent_link->header->counter++ : (void)0)
