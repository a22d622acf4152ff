/* A thread's own ring of zone events, and the lanes that stand in for it. Signal-safe. */
#pragma once

#include "agent/link.h"
#include "channel/stamp.h"

typedef struct {
    /* It holds the address of this struct while the ring is this thread's and no write is under
     * way. Being in the Link, it is cleared by a fork of any kind. */
    _Atomic uintptr_t *gate;
    ChannelRing *ends;
    ZoneSlot *slots;
    uint64_t limit;  /* the head may run up to here without a second look; 0 forces one */
    uint64_t source; /* the upper part of its tokens */
    uint32_t epoch;  /* the zone_memory_epoch() in which it got the ring */

    uint16_t claim_delay; /* events until it looks for a ring again */
    bool is_in_lane;      /* it is writing an event there */
    bool owes_owner;      /* the ring's reader has yet to be told who writes */
    bool owes_fiber;      /* or of `fiber` */
    const void *fiber;
    uint32_t dropped_depth; /* how many of its open zones were dropped */
} ZoneWriter;

extern HIDDEN THREAD_LOCAL ZoneWriter zone_writer;

typedef struct {
    ZoneKind kind;
    uint32_t site;  /* of a ZONE_BEGIN */
    uint64_t token; /* of a ZONE_END */
    uint64_t number;
    const char *text;
    const char *file;
} ZoneMessage;

/* Sends any event by any way, and may wait for room. Returns its token, or 0 if it was dropped. */
uint64_t zone_ring_send(const ZoneMessage *message);

/* The fast path: if this succeeds, call zone_ring_leave() with the same head. */
static inline bool zone_ring_enter(uint64_t *head)
{
    _Atomic uintptr_t *gate = zone_writer.gate;
    if (unlikely(atomic_load_explicit(gate, memory_order_relaxed) != (uintptr_t)&zone_writer))
        return false;
    atomic_store_explicit(gate, 0, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    *head = atomic_load_explicit(&zone_writer.ends->head, memory_order_relaxed);
    if (likely(*head < zone_writer.limit))
        return true;
    atomic_store_explicit(gate, (uintptr_t)&zone_writer, memory_order_release);
    return false;
}

static inline void zone_ring_leave(uint64_t head, uint64_t word, uint64_t stamp)
{
    ZoneSlot *slot = &zone_writer.slots[head % ZONE_RING_SLOTS];
    prefetch_to_write((char *)slot + RING_PREFETCH_BYTES);
    slot->word = word;
    slot->stamp = stamp;
    atomic_store_explicit(&zone_writer.ends->head, head + 1, memory_order_release);
    atomic_store_explicit(zone_writer.gate, (uintptr_t)&zone_writer, memory_order_release);
}
