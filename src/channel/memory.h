/* The memory that one process shares with the recorder, and the message that hands it over.
 *
 * It is a header followed by `lane_count` rings. A lane belongs to no thread: a writer takes any
 * free one for the length of an event. Memory therefore follows how many threads write at once, not
 * how many exist; a thread's end needs no clean-up; and a signal handler that interrupts a writer
 * just takes the next lane. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define CHANNEL_MEMORY_NAME "sonde"

enum {
    CHANNEL_MAX_LANES = 128,
    CHANNEL_MIN_RING_BYTES = 128 << 10,
    CHANNEL_MAX_RING_BYTES = 4 << 20,
    CHANNEL_HEADER_BYTES = 64 << 10, /* a whole number of pages on any processor */
};

/* Both count bytes from the start and never wrap. Each has a cache line to itself. */
typedef struct {
    _Alignas(64) _Atomic uint64_t head; /* the agent has finished writing up to here */
    _Alignas(64) _Atomic uint64_t tail; /* the recorder has finished reading up to here */
} ChannelRing;

typedef struct {
    _Alignas(64) _Atomic uint32_t closed; /* set by the recorder: write no more */
    _Atomic uint32_t paused;              /* set by the recorder: take no samples for now */
    _Atomic uint32_t lanes_used;          /* a lane is counted here before its first event */
    _Atomic uint32_t zone_rings_used;     /* likewise */
    _Atomic uint32_t uses_api;            /* libsonde.so has been loaded */
    _Atomic uint64_t lost_allocations;
    _Atomic uint64_t lost_frees;
    _Atomic uint64_t lost_cpu_samples;
    _Atomic uint64_t lost_mappings;
    _Atomic uint64_t lost_zones;
    _Atomic uint64_t lost_annotations;
    _Atomic uint64_t lost_gc_events;
    ChannelRing rings[CHANNEL_MAX_LANES];
} ChannelHeader;

_Static_assert(sizeof(ChannelHeader) <= CHANNEL_HEADER_BYTES, "the rings start after the header");

typedef struct {
    uint32_t lane_count;
    uint32_t ring_bytes;      /* a power of two */
    uint32_t zone_ring_count; /* see zones.h */
} ChannelShape;

static inline size_t channel_size(ChannelShape shape)
{
    return CHANNEL_HEADER_BYTES + (size_t)shape.lane_count * shape.ring_bytes;
}

static inline uint8_t *channel_ring_bytes(ChannelHeader *header, ChannelShape shape, size_t lane)
{
    return (uint8_t *)header + CHANNEL_HEADER_BYTES + lane * shape.ring_bytes;
}

/* The one message on a connection, sent at start and after a fork. It carries a memfd that is
 * sealed against shrinking, unless `failure` says why there is none. */
typedef struct {
    uint64_t secret;
    uint64_t stamp;
    uint64_t fork_id; /* of the parent's ChannelFork; 0 if there was none */
    uint32_t pid;     /* these two are as the process sees them, in its own PID namespace */
    uint32_t parent_pid;
    ChannelShape shape;
    uint32_t failure;      /* an errno value */
    uint8_t is_forked;     /* it runs the same program as its parent */
    uint8_t malloc_hidden; /* another definition of malloc comes before the agent's */
    uint8_t malloc_is_glibcs;
    uint8_t tracks_mappings;
    uint32_t unused;
} ChannelHello;

_Static_assert(sizeof(ChannelHello) == 56, "the agent and the recorder share this layout");
