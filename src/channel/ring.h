/* The two ends of one lane's ring. Each end has one user at a time, and both are signal-safe. */
#pragma once

#include "channel/events.h"
#include "channel/memory.h"
#include "channel/stamp.h"

#include <stdbool.h>
#include <string.h>

/* Each line of a ring was last in the other side's cache, so both ask for it well ahead. */
enum {
    RING_PREFETCH_BYTES = 1024
};

typedef struct {
    ChannelRing *shared;
    uint8_t *bytes;
    uint64_t size;
    uint64_t head;
    uint64_t tail;
} RingEnd;

static inline RingEnd ring_end(ChannelHeader *header, ChannelShape shape, size_t lane)
{
    return (RingEnd){
        .shared = &header->rings[lane],
        .bytes = channel_ring_bytes(header, shape, lane),
        .size = shape.ring_bytes,
    };
}

/* Writing. The reader's cache line is looked at only when room seems short. */

static inline bool ring_has_room(RingEnd *ring, uint64_t size_bytes)
{
    if (ring->head - ring->tail + size_bytes <= ring->size)
        return true;
    ring->tail = atomic_load_explicit(&ring->shared->tail, memory_order_acquire);
    return ring->head - ring->tail + size_bytes <= ring->size;
}

/* A place for an event of up to this size. There must be room for twice as much, for padding. */
static inline void *ring_reserve(RingEnd *ring, size_t size_bytes)
{
    uint64_t offset = ring->head & (ring->size - 1);
    prefetch_to_write((char *)ring->bytes + offset + RING_PREFETCH_BYTES);
    if (offset + size_bytes <= ring->size)
        return ring->bytes + offset;
    *(uint64_t *)(ring->bytes + offset) = EVENT_PADDING;
    ring->head += ring->size - offset;
    return ring->bytes;
}

static inline void ring_publish(RingEnd *ring, size_t words)
{
    ring->head += words * sizeof(uint64_t);
    atomic_store_explicit(&ring->shared->head, ring->head, memory_order_release);
}

/* Reading. The writer is not trusted, and may change any byte at any time. */

typedef enum {
    RING_EVENT,
    RING_EMPTY,
    RING_CORRUPT
} RingStatus;

/* Takes in what has been published since the last call. False if the head is impossible. */
static inline bool ring_refresh(RingEnd *ring)
{
    uint64_t head = atomic_load_explicit(&ring->shared->head, memory_order_acquire);
    if (head - ring->tail > ring->size || head % sizeof(uint64_t))
        return false;
    ring->head = head;
    return true;
}

/* Copies out the header of the next event, whose whole length then lies at ring_front(). */
static inline RingStatus ring_peek(RingEnd *ring, ChannelEvent *event)
{
    while (ring->tail != ring->head) {
        uint64_t offset = ring->tail & (ring->size - 1);
        uint64_t to_end = ring->size - offset;
        uint64_t published = ring->head - ring->tail;
        const volatile uint64_t *shared = (const volatile uint64_t *)(ring->bytes + offset);
        uint64_t first = shared[0]; /* read once, so that what we check is what we use */
        if (to_end >= sizeof *event && first != EVENT_PADDING) {
            ChannelEvent copy = {.stamp = shared[1]};
            memcpy(&copy, &first, sizeof first);
            *event = copy;
            uint64_t size = copy.words * sizeof(uint64_t);
            bool fits = size >= sizeof *event && size <= CHANNEL_MAX_EVENT_BYTES &&
                        size <= to_end && size <= published;
            return fits ? RING_EVENT : RING_CORRUPT;
        }
        if (to_end > published)
            return RING_CORRUPT;
        ring->tail += to_end;
    }
    return RING_EMPTY;
}

static inline const uint8_t *ring_front(const RingEnd *ring)
{
    return ring->bytes + (ring->tail & (ring->size - 1));
}

static inline void ring_skip(RingEnd *ring, const ChannelEvent *event)
{
    ring->tail += event->words * sizeof(uint64_t);
    __builtin_prefetch(ring_front(ring) + RING_PREFETCH_BYTES);
}

/* Gives the room of the skipped events back to the writer. */
static inline void ring_release(RingEnd *ring)
{
    atomic_store_explicit(&ring->shared->tail, ring->tail, memory_order_release);
}
