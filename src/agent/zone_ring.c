#include "agent/zone_ring.h"

#include "agent/lane.h"
#include "agent/zone_memory.h"
#include "channel/stamp.h"

enum {
    /* The rest of a ring is kept for the ends of the zones that it has begun. */
    OPEN_SLOTS = ZONE_RING_SLOTS / 8 * 7,
    CLAIM_DELAY = 4096,
};

static _Atomic uintptr_t closed_gate;

THREAD_LOCAL ZoneWriter zone_writer = {.gate = &closed_gate};

static bool is_begin(const ZoneMessage *message)
{
    return message->kind == ZONE_BEGIN || message->kind == ZONE_BEGIN_NAMED;
}

static size_t measure(const ZoneMessage *message, ZoneDetail *detail)
{
    *detail = zone_detail_of(message->number, message->text, message->file);
    return message->kind > ZONE_BEGIN ? zone_detail_size(detail) : 0;
}

static uint64_t word_of(const ZoneMessage *message, size_t detail_bytes, uint64_t token)
{
    return zone_word(message->kind, message->kind == ZONE_BEGIN ? message->site : detail_bytes,
                     message->kind == ZONE_END ? message->token : token);
}

static uint64_t send_by_lane(const ZoneMessage *message, bool interrupts)
{
    static _Atomic uint32_t begun;
    Lane *lane = lane_acquire(LANE_TO_TELL);
    if (!lane && message->kind == ZONE_END)
        lane = lane_acquire(LANE_TO_END);
    if (!lane)
        return 0;

    ZoneDetail detail;
    size_t size = measure(message, &detail);
    uint64_t token = (uint64_t)ZONE_SOURCE_LANES << ZONE_SOURCE_SHIFT;
    if (is_begin(message))
        token |= begun++;
    ChannelZone *event = lane_reserve(lane, sizeof *event + size);
    event->word = word_of(message, size, token);
    if (size)
        zone_detail_write(event + 1, &detail, message->text, message->file);
    lane_publish(lane, &event->event, (ChannelEventKind)EVENT_ZONE, sizeof *event + size,
                 interrupts);
    lane_release(lane);
    return token;
}

static bool await_room(uint64_t end, uint64_t usable_slots)
{
    LinkPatience patience = {0};
    while (end - atomic_load_explicit(&zone_writer.ends->tail, memory_order_acquire) >
           usable_slots) {
        if (!link_is_open() || !link_wait(&patience))
            return false;
    }
    return true;
}

/* Returns the offset after what it copied. */
static size_t copy_in(size_t offset, const void *bytes, size_t size)
{
    const size_t ring_bytes = ZONE_RING_SLOTS * sizeof(ZoneSlot);
    if (!bytes)
        return offset;
    offset %= ring_bytes;
    size_t first = size < ring_bytes - offset ? size : ring_bytes - offset;
    memcpy((char *)zone_writer.slots + offset, bytes, first);
    if (first < size)
        memcpy(zone_writer.slots, (const char *)bytes + first, size - first);
    return offset + size;
}

static uint64_t send_by_ring(const ZoneMessage *message, bool is_urgent)
{
    ZoneDetail detail;
    size_t size = measure(message, &detail);
    uint64_t head = atomic_load_explicit(&zone_writer.ends->head, memory_order_relaxed);
    uint64_t end = head + 1 + zone_slots_for(size);
    if (!await_room(end, is_urgent ? ZONE_RING_SLOTS : OPEN_SLOTS))
        return 0;

    if (size) {
        size_t offset = copy_in((head + 1) * sizeof(ZoneSlot), &detail, sizeof detail);
        offset = copy_in(offset, message->text, detail.text_bytes);
        copy_in(offset, message->file, detail.file_bytes);
    }
    uint64_t token = zone_writer.source | (uint32_t)head;
    zone_writer.slots[head % ZONE_RING_SLOTS] =
        (ZoneSlot){word_of(message, size, token), stamp_now(agent_settings.use_counter)};
    atomic_store_explicit(&zone_writer.ends->head, end, memory_order_release);
    return token;
}

static void claim_ring(ZoneMemory *memory)
{
    /* A handler that comes in between finds the delay, or the gate closed, and takes a lane. */
    zone_writer.claim_delay = CLAIM_DELAY;
    zone_writer.gate = &closed_gate;
    atomic_signal_fence(memory_order_seq_cst);
    int index = zone_memory_claim_ring();
    if (index < 0)
        return;
    zone_writer.ends = &memory->ends[index];
    zone_writer.slots = memory->rings[index];
    zone_writer.source = (uint64_t)(index + 1) << ZONE_SOURCE_SHIFT;
    zone_writer.limit = 0;
    zone_writer.owes_owner = true;
    agent_link->zones.rings[index].gate = (uintptr_t)&zone_writer;
    atomic_signal_fence(memory_order_seq_cst);
    zone_writer.gate = &agent_link->zones.rings[index].gate;
    zone_writer.epoch = zone_memory_epoch();
    atomic_signal_fence(memory_order_seq_cst);
    zone_writer.claim_delay = 0;
}

static bool has_ring(void)
{
    ZoneMemory *memory = zone_memory_open();
    if (!memory)
        return false;
    if (zone_writer.epoch != zone_memory_epoch()) {
        if (zone_writer.claim_delay)
            zone_writer.claim_delay--;
        else
            claim_ring(memory);
    }
    return zone_writer.epoch == zone_memory_epoch();
}

/* What an event depends on must go before it, or else neither does. */
static uint64_t send_in_context(const ZoneMessage *message, bool by_ring, bool interrupts)
{
    bool is_urgent = message->kind == ZONE_END;
    if (by_ring && zone_writer.owes_owner) {
        if (!send_by_ring(&(ZoneMessage){ZONE_OWNER, .number = link_thread_id()}, is_urgent))
            return 0;
        zone_writer.owes_owner = false;
    }
    if (zone_writer.owes_fiber && message->kind != ZONE_FIBER) {
        ZoneMessage fiber = {ZONE_FIBER, .number = (uintptr_t)zone_writer.fiber};
        if (!(by_ring ? send_by_ring(&fiber, is_urgent) : send_by_lane(&fiber, interrupts)))
            return 0;
        zone_writer.owes_fiber = false;
    }
    return by_ring ? send_by_ring(message, is_urgent) : send_by_lane(message, interrupts);
}

/* How far the fast path may go. The recorder makes the pages of a new ring ahead of us. A write
 * would fault for each, but a read maps the 64 KiB around it. */
static uint64_t find_limit(void)
{
    uint64_t limit = zone_writer.ends->tail + OPEN_SLOTS, head = zone_writer.ends->head;
    uint64_t ahead = head + ZONE_BUSY_SLOTS;
    if (ahead >= ZONE_RING_SLOTS)
        return limit;
    if (head >= ZONE_BUSY_SLOTS)
        (void)*(volatile uint64_t *)&zone_writer.slots[ahead].word;
    return ahead < limit ? ahead : limit;
}

uint64_t zone_ring_send(const ZoneMessage *message)
{
    if (!link_ensure())
        return 0;
    bool owns_ring = has_ring();
    bool by_ring = owns_ring && *zone_writer.gate == (uintptr_t)&zone_writer;
    bool was_in_lane = zone_writer.is_in_lane;
    if (by_ring)
        atomic_store_explicit(zone_writer.gate, 0, memory_order_relaxed);
    else
        zone_writer.is_in_lane = true;
    atomic_signal_fence(memory_order_seq_cst);

    uint64_t token = send_in_context(message, by_ring, !by_ring && (owns_ring || was_in_lane));
    atomic_signal_fence(memory_order_seq_cst);
    zone_writer.is_in_lane = was_in_lane;
    if (message->kind == ZONE_FIBER)
        zone_writer.owes_fiber = !token;
    bool is_plain = by_ring && token && agent_settings.use_counter && !zone_writer.dropped_depth;
    zone_writer.limit = is_plain ? find_limit() : 0;
    if (by_ring)
        atomic_store_explicit(zone_writer.gate, (uintptr_t)&zone_writer, memory_order_release);
    return token;
}
