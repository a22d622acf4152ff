#include "agent/lane.h"

#include "agent/collector.h"
#include "channel/stamp.h"

#include <sys/single_threaded.h>

/* How many full lanes a sampled event passes before it is dropped. The rest are kept for frees. */
enum {
    MAX_FULL_LANES = 4
};

/* In exact mode, busy threads settle on different lanes. Sampled events are rare, so there each
 * starts from the first lane, and the pages of the others stay untouched. */
static THREAD_LOCAL uint32_t favourite_lane;

static void open_lane(Lane *lane, uint32_t index)
{
    lane->index = index;
    lane->ring = ring_end(agent_link->header, agent_link->shape, index);
    _Atomic uint32_t *used = &agent_link->header->lanes_used;
    for (uint32_t seen = *used; seen <= index;)
        atomic_compare_exchange_weak(used, &seen, index + 1);
}

static bool try_lock(Lane *lane)
{
    if (atomic_load_explicit(&lane->locked, memory_order_relaxed))
        return false;
    if (!__libc_single_threaded)
        return !atomic_exchange_explicit(&lane->locked, true, memory_order_acquire);

    /* Only a signal handler can come between, and it will have unlocked again. */
    atomic_store_explicit(&lane->locked, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

/* On failure, *any_full tells a slow recorder from lanes that other threads hold. */
static Lane *find_lane(LanePurpose purpose, bool exact, bool *any_full)
{
    ChannelShape shape = agent_link->shape;
    bool is_reserved = !exact && purpose == LANE_TO_END;
    size_t room = is_reserved ? LANE_SMALL_ROOM_BYTES : shape.ring_bytes / 4;
    uint32_t full_limit = exact ? 1 : is_reserved ? shape.lane_count : MAX_FULL_LANES;

    uint32_t index = favourite_lane, full = 0;
    for (uint32_t tried = 0; tried < shape.lane_count && full < full_limit; tried++, index++) {
        if (index >= shape.lane_count)
            index = 0;
        Lane *lane = &agent_link->lanes[index];
        if (!try_lock(lane))
            continue;
        if (unlikely(!lane->ring.size))
            open_lane(lane, index);
        if (exact)
            favourite_lane = index;
        if (likely(ring_has_room(&lane->ring, room)))
            return lane;
        lane_unlock(lane);
        full++;
    }
    *any_full = full > 0;
    return NULL;
}

_Static_assert(CHANNEL_MIN_RING_BYTES / 4 >= LANE_LARGE_ROOM_BYTES, "as lane_acquire promises");

Lane *lane_acquire(LanePurpose purpose)
{
    bool exact = agent_settings.heap == CHANNEL_HEAP_EXACT || purpose == LANE_TO_TELL;
    LinkPatience patience = {0};
    while (link_ensure()) {
        bool any_full;
        Lane *lane = find_lane(purpose, exact, &any_full);
        if (likely(lane)) {
            lane->tid = link_thread_id();
            lane->stamp = __libc_single_threaded && agent_settings.use_counter
                              ? counter_read()
                              : stamp_now(agent_settings.use_counter);
            return lane;
        }
        if (!any_full && collector_stops_world) /* their holders may be among the stopped */
            break;
        if (purpose == LANE_IN_SIGNAL || (any_full && !exact) || !link_wait(&patience))
            break;
    }
    return NULL;
}

/* What finds no room, or is not yet complete, waits for the next event. */
__attribute__((noinline)) void lane_announce_pages(Lane *lane)
{
    for (uint32_t index; (index = agent_link->pages_announced) < pages_count;) {
        const PagesEntry *entry = &pages_list[index];
        if (!entry->end || !ring_has_room(&lane->ring, LANE_SMALL_ROOM_BYTES))
            return;
        if (!atomic_compare_exchange_strong(&agent_link->pages_announced, &index, index + 1))
            continue;
        lane->stamp = stamp_now(agent_settings.use_counter);
        ChannelMapping *event = lane_reserve(lane, sizeof *event);
        *event = (ChannelMapping){.start = entry->start,
                                  .end = entry->end,
                                  .call_stamp = lane->stamp,
                                  .owner = CHANNEL_OWNER_AGENT};
        lane_publish(lane, &event->event, EVENT_MAP, sizeof *event, CHANNEL_NO_STACK);
    }
}
