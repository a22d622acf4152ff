/* The events of named pools. A pool is known by a hash of its name, which is never 0. */
#pragma once

#include "channel/events.h"

enum {
    EVENT_POOL_DECLARE = EVENT_FIRST_POOL, /* these two are each a ChannelPoolAllocate */
    EVENT_POOL_ALLOCATE,
    EVENT_POOL_FREE, /* and these two a ChannelPoolFree */
    EVENT_POOL_RESET,
    EVENT_POOL_EXCESS,      /* a ChannelPoolAllocate that names the first pool too many */
    EVENT_POOLS_BEQUEATHED, /* these two are each a ChannelFork: see agent/bequest.h */
    EVENT_POOLS_INHERITED,
};

enum {
    CHANNEL_MAX_POOLS = 256 /* of one process */
};

typedef struct {
    ChannelEvent event;
    uint64_t address;
    uint64_t pool;
    uint64_t size_bytes;
    char name[]; /* ends in a NUL */
} ChannelPoolAllocate;

typedef struct {
    ChannelEvent event;
    uint64_t address;
    uint64_t pool;
} ChannelPoolFree;

_Static_assert(sizeof(ChannelPoolAllocate) == 40 && sizeof(ChannelPoolFree) == 32,
               "the agent and the recorder share these layouts");
