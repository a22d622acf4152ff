#include "agent/mappings.h"

#include "agent/allocator.h"
#include "agent/collector.h"
#include "agent/lane.h"
#include "agent/runtimes.h"
#include "agent/sampler.h"
#include "agent/stack.h"
#include "channel/stamp.h"

enum {
    BACKLOG_ENTRIES = 1024
};

typedef struct {
    atomic_bool is_waiting;
    bool was_in_allocator;
    MappingChange change;
} BacklogEntry;

/* Each entry is used once. */
static BacklogEntry backlog[BACKLOG_ENTRIES];
static _Atomic uint64_t backlog_count, backlog_lost;
static atomic_bool has_backlog;

bool mappings_are_wanted(void)
{
    return !agent_has_started() || (agent_tracks_mappings && agent_link->state != LINK_DOWN);
}

uint64_t mappings_stamp(void)
{
    return agent_has_started() ? stamp_now(agent_settings.use_counter) : 0;
}

/* An allocator's threads and constructors are known by their code. Any other that maps while it
 * serves a hooked call, such as a library's own operator new, is known by that. */
static ChannelOwner owner_of(const MappingChange *change, bool is_in_allocator)
{
    if (runtimes_map_heap_from(change->site))
        return CHANNEL_OWNER_COLLECTOR;
    bool blocks_are_counted = agent_settings.heap != CHANNEL_HEAP_OFF;
    return allocator_has_code_at(change->site) || (is_in_allocator && blocks_are_counted)
               ? CHANNEL_OWNER_ALLOCATOR
               : CHANNEL_OWNER_PROGRAM;
}

/* Of a change that `is_late`, the stack is gone but for its first frame. */
static void publish(const MappingChange *change, bool is_in_allocator, bool is_late)
{
    ChannelOwner owner = owner_of(change, is_in_allocator);
    bool has_stack = change->site && owner == CHANNEL_OWNER_PROGRAM;
    /* A collector's helper threads map memory while another keeps the world stopped. */
    bool stops_world = collector_stops_world;
    collector_stops_world |= owner == CHANNEL_OWNER_COLLECTOR;
    Lane *lane = lane_acquire(has_stack ? LANE_TO_BEGIN : LANE_TO_END);
    collector_stops_world = stops_world;
    if (unlikely(!lane)) {
        lane_count_lost(lost_mappings);
        return;
    }
    uint32_t slot = !has_stack ? CHANNEL_NO_STACK
                    : is_late  ? stack_report_site(lane, change->site)
                               : stack_report_here(lane, change->site);
    ChannelMapping *event = lane_reserve(lane, sizeof *event);
    *event = (ChannelMapping){
        .start = change->start,
        .end = change->end,
        .call_stamp = change->kind == EVENT_UNMAP || is_late ? change->call_stamp : lane->stamp,
        .owner = owner,
        .backing = change->backing,
    };
    lane_publish(lane, &event->event, change->kind, sizeof *event, slot);
    lane_release(lane);
}

void mappings_catch_up(void)
{
    if (likely(!has_backlog) || !agent_tracks_mappings || !atomic_exchange(&has_backlog, false))
        return;
    for (size_t i = 0; i < backlog_count && i < BACKLOG_ENTRIES; i++) {
        if (atomic_exchange(&backlog[i].is_waiting, false))
            publish(&backlog[i].change, backlog[i].was_in_allocator, true);
    }
    agent_link->header->lost_mappings += atomic_exchange(&backlog_lost, 0);
}

static void postpone(MappingChange change, bool is_in_allocator)
{
    if (change.kind != EVENT_UNMAP)
        change.call_stamp = mappings_stamp();
    uint64_t index = backlog_count++;
    if (index < BACKLOG_ENTRIES) {
        backlog[index].change = change;
        backlog[index].was_in_allocator = is_in_allocator;
        backlog[index].is_waiting = true;
    } else {
        backlog_lost++;
    }
    has_backlog = true;
}

void mappings_report(MappingChange change)
{
    change.start = pages_round_up(change.start);
    change.end = pages_round_up(change.end);
    if (change.start >= change.end || !mappings_are_wanted())
        return;

    bool is_in_allocator = sampler_is_inside();
    if (likely(agent_has_started() && agent_tracks_mappings && link_ensure())) {
        mappings_catch_up();
        publish(&change, is_in_allocator, false);
        return;
    }
    postpone(change, is_in_allocator);
    if (link_is_open()) /* another thread has opened it meanwhile */
        mappings_catch_up();
}
