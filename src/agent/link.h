/* This process's connection to the recorder. Signal-safe. */
#pragma once

#include "agent/agent.h"
#include "channel/ring.h"
#include "channel/zones.h"

typedef struct {
    _Alignas(64) atomic_bool locked;
    uint32_t index;
    RingEnd ring;
    /* Of the event being written. */
    uint32_t tid;
    uint64_t stamp;
} Lane;

/* zone_memory.c's. */
typedef struct {
    atomic_bool is_tried;
    ZoneMemory *_Atomic memory;
    _Atomic uint32_t site_units;
    struct {
        _Alignas(64) _Atomic uintptr_t gate; /* see ZoneWriter */
        _Atomic uint32_t owner_tid;
    } rings[ZONE_MAX_RINGS];
} LinkZones;

typedef enum {
    LINK_NEW,
    LINK_CONNECTING,
    LINK_UP,
    LINK_DOWN
} LinkState;

/* The kernel zeroes this in a child. So even one made without fork()'s handlers starts at LINK_NEW,
 * with every lane unlocked, and never writes into its parent's rings. */
typedef struct {
    _Atomic LinkState state;
    ChannelHeader *header;
    ChannelShape shape;
    _Atomic uint64_t stalled_at;      /* the progress of the recorder when we last gave up on it */
    _Atomic uint32_t pages_announced; /* how much of pages_list the recorder has been sent */
    Lane lanes[CHANNEL_MAX_LANES];
    LinkZones zones;
} Link;

/* NULL outside a recording. */
extern HIDDEN Link *agent_link;

bool link_prepare(void);

bool link_connect(void);

static inline bool link_is_open(void)
{
    return agent_link && agent_link->state == LINK_UP &&
           !atomic_load_explicit(&agent_link->header->closed, memory_order_relaxed);
}

/* The link must be up. */
static inline bool link_is_paused(void)
{
    return atomic_load_explicit(&agent_link->header->paused, memory_order_relaxed);
}

/* True if events can be written. Connects if this process has not tried yet. */
static inline bool link_ensure(void)
{
    return likely(link_is_open()) || link_connect();
}

/* The kernel's id of this thread, without a system call. The link must be up. */
uint32_t link_thread_id(void);

/* Names the fork that this thread is about to make, for the child to quote. */
void link_expect_fork(uint64_t fork_id);

/* Zeroed before the first of a series of waits. */
typedef struct {
    uint64_t progress;
    uint64_t since_ns;
    uint64_t checked_ns;
} LinkPatience;

/* Sleeps for a moment. False if waiting is useless: the recorder is dead, or has read nothing for
 * a second, or in exact mode for ten. */
bool link_wait(LinkPatience *patience);
