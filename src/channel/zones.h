/* How zones reach the recorder.
 *
 * They come too fast for lanes, so a thread keeps a ring to itself. A thread that finds none free,
 * and a signal handler that interrupts a write, send the same events through lanes.
 *
 * The agent keeps no stack of zones. A begin carries a token, which the program hands back at the
 * end, and the recorder matches the two.
 *
 * A ZoneMemory follows the lanes in the shared file. The agent maps it at the first zone. */
#pragma once

#include "channel/events.h"
#include "channel/memory.h"

enum {
    ZONE_MAX_RINGS = 64,
    ZONE_RING_SLOTS = 1 << 18,
    ZONE_BUSY_SLOTS = 1 << 12, /* a ring that has had so many gets its pages ahead of time */
    ZONE_SITE_UNITS = 1 << 18,
    ZONE_MAX_TEXT_BYTES = 4095,
};

/* The events in lanes. */
enum {
    EVENT_ZONE = EVENT_FIRST_ZONE, /* a ChannelZone; its `slot` is 1 if it interrupted a write */
    EVENT_ZONES_LEFT,              /* these two are the bequest of a fork */
    EVENT_ZONES_CLAIMED,
};

typedef enum {
    ZONE_END,
    ZONE_BEGIN,       /* its argument is the site's place in `sites` */
    ZONE_BEGIN_NAMED, /* from here on, the argument is the size of the ZoneDetail that follows */
    ZONE_TEXT,
    ZONE_VALUE,
    ZONE_FIBER, /* the number is its address, or 0 for the thread itself */
    ZONE_OWNER, /* the ring's next events are of the thread with this id */
} ZoneKind;

/* A word is, from the top, a kind, an argument and a token. A token is a source, and a count. */
enum {
    ZONE_KIND_SHIFT = 60,
    ZONE_ARGUMENT_SHIFT = 40,
    ZONE_SOURCE_SHIFT = 32,

    ZONE_SOURCE_LANES = 254, /* rings count from 1 */
    ZONE_SOURCE_DROPPED = 255,
};
#define ZONE_TOKEN_MASK ((UINT64_C(1) << ZONE_ARGUMENT_SHIFT) - 1)

static inline uint64_t zone_word(ZoneKind kind, uint64_t argument, uint64_t token)
{
    return (uint64_t)kind << ZONE_KIND_SHIFT | argument << ZONE_ARGUMENT_SHIFT | token;
}

static inline ZoneKind zone_kind(uint64_t word)
{
    return (ZoneKind)(word >> ZONE_KIND_SHIFT);
}

static inline uint32_t zone_argument(uint64_t word)
{
    return (word >> ZONE_ARGUMENT_SHIFT) & ((1 << (ZONE_KIND_SHIFT - ZONE_ARGUMENT_SHIFT)) - 1);
}

static inline size_t zone_detail_bytes(uint64_t word)
{
    return zone_kind(word) > ZONE_BEGIN ? zone_argument(word) : 0;
}

typedef struct {
    uint64_t word;
    uint64_t stamp;
} ZoneSlot;

static inline size_t zone_slots_for(size_t size_bytes)
{
    return (size_bytes + sizeof(ZoneSlot) - 1) / sizeof(ZoneSlot);
}

/* Its two texts follow it, with no NUL. In a ring it may wrap around. A site is one too, with its
 * line, name and file. */
typedef struct {
    uint64_t number;
    uint32_t text_bytes;
    uint32_t file_bytes;
} ZoneDetail;

enum {
    ZONE_MAX_DETAIL_BYTES = sizeof(ZoneDetail) + 2 * ZONE_MAX_TEXT_BYTES
};

typedef struct {
    ChannelEvent event;
    uint64_t word; /* its detail follows */
} ChannelZone;

typedef struct {
    ChannelRing ends[ZONE_MAX_RINGS]; /* they count slots */
    ZoneSlot sites[ZONE_SITE_UNITS];  /* each is complete before any event refers to it */
    ZoneSlot rings[][ZONE_RING_SLOTS];
} ZoneMemory;

_Static_assert(sizeof(ZoneSlot) == 16 && sizeof(ZoneDetail) == 16 && sizeof(ChannelZone) == 24,
               "the agent and the recorder share these layouts");

static inline size_t zone_memory_size(ChannelShape shape)
{
    size_t ring_bytes = ZONE_RING_SLOTS * sizeof(ZoneSlot);
    return shape.zone_ring_count ? sizeof(ZoneMemory) + shape.zone_ring_count * ring_bytes : 0;
}

/* For the recorder, which maps the whole file. */
static inline ZoneMemory *zone_memory_after(ChannelHeader *header, ChannelShape shape)
{
    return (ZoneMemory *)((char *)header + channel_size(shape));
}

static inline size_t channel_file_size(ChannelShape shape)
{
    return channel_size(shape) + zone_memory_size(shape);
}
