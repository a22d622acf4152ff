#include "agent/heap.h"

#include "agent/allocator.h"
#include "agent/bequest.h"
#include "agent/bootstrap.h"
#include "agent/lane.h"
#include "agent/modules.h"
#include "agent/stack.h"

/* Kept out of the hooks, and in one piece, since in exact mode it is not rare at all. */
#define SLOW_PATH __attribute__((noinline, flatten))

/* The block that this thread is giving back. `delete` calls `free`, and some reallocs do too. */
static THREAD_LOCAL const void *releasing;

static bool is_exact(void)
{
    return agent_settings.heap == CHANNEL_HEAP_EXACT;
}

static void log_allocation(void *block, size_t size_bytes, const void *site)
{
    uint32_t padding_bytes = allocator_padding(size_bytes);
    Lane *lane = lane_acquire(LANE_TO_BEGIN);
    if (likely(lane && (is_exact() || watch_add(block, WATCH_BLOCK)))) {
        uint32_t slot = stack_report_here(lane, site);
        ChannelAllocate *event = lane_reserve(lane, sizeof *event);
        event->address = (uintptr_t)block;
        event->size_bytes = size_bytes & 0xffffffffffff;
        event->padding_bytes = padding_bytes & 0xffff;
        lane_publish(lane, &event->event, EVENT_ALLOCATE, sizeof *event, slot);
    } else {
        lane_count_lost(lost_allocations);
    }
    if (lane)
        lane_release(lane);
}

/* Writes a ChannelFree. Without a site, or without room, it has no stack. */
static void log_ending(ChannelEventKind kind, const void *block, const void *site)
{
    Lane *lane = lane_acquire(LANE_TO_END);
    if (unlikely(!lane)) {
        lane_count_lost(lost_frees);
        return;
    }
    uint32_t slot =
        site && lane_has_room_for_large(lane) ? stack_report_here(lane, site) : CHANNEL_NO_STACK;
    ChannelFree *event = lane_reserve(lane, sizeof *event);
    event->address = (uintptr_t)block;
    lane_publish(lane, &event->event, kind, sizeof *event, slot);
    lane_release(lane);
}

/* True if the recorder may hold this block as live, and has not been told of its end. */
static bool give_up(const void *block)
{
    if (!block || block == releasing)
        return false;
    releasing = block;
    return is_exact() || watch_remove(block, WATCH_BLOCK);
}

__attribute__((noinline)) static bool is_sampled(SamplerPause *pause, size_t size_bytes)
{
    if (unlikely(!agent_start()))
        return false;
    if (unlikely(agent_settings.heap == CHANNEL_HEAP_OFF || !link_ensure())) {
        if (!agent_link || agent_link->state != LINK_CONNECTING)
            sampler_retire(pause);
        return false;
    }
    bool is_due =
        is_exact() || sampler_count(pause, size_bytes, agent_settings.heap_interval_bytes);
    return is_due && !link_is_paused();
}

static HeapTicket begin_allocate(size_t size_bytes)
{
    SamplerPause pause = sampler_pause();
    if (pause.is_nested)
        return (HeapTicket){.is_nested = true};

    if (is_exact() && link_is_open())
        return (HeapTicket){.is_sampled = !link_is_paused()};

    bool sampled = is_sampled(&pause, size_bytes);
    return (HeapTicket){.countdown = pause.countdown, .is_sampled = sampled};
}

SLOW_PATH HeapTicket heap_begin_allocate(size_t size_bytes)
{
    return begin_allocate(size_bytes);
}

SLOW_PATH void heap_end_allocate(HeapTicket ticket, void *block, size_t size_bytes,
                                 const void *site)
{
    if (ticket.is_sampled && block)
        log_allocation(block, size_bytes, site);
    sampler_resume((SamplerPause){ticket.countdown, ticket.is_nested});
}

SLOW_PATH HeapTicket heap_begin_resize(void *old, size_t size_bytes, const void *site)
{
    HeapTicket ticket = begin_allocate(size_bytes);
    ticket.old_was_live = give_up(old);
    if (ticket.old_was_live)
        log_ending(EVENT_RESIZE, old, site);
    return ticket;
}

SLOW_PATH void heap_end_resize(HeapTicket ticket, void *old, bool succeeded, void *block,
                               size_t size_bytes, const void *site)
{
    releasing = NULL;
    /* In exact mode the new block's event is sure to follow, and says that the old one is gone. */
    if (ticket.old_was_live && !(is_exact() && ticket.is_sampled && block)) {
        if (!succeeded && !is_exact())
            watch_add(old, WATCH_BLOCK);
        log_ending(succeeded ? EVENT_RESIZE_DONE : EVENT_RESIZE_FAILED, old, NULL);
    }
    heap_end_allocate(ticket, block, size_bytes, site);
}

SLOW_PATH bool heap_begin_free(void *block, const void *site)
{
    if (unlikely(bootstrap_owns(block)))
        return false;
    if (unlikely(watch_remove(block, WATCH_MODULE)))
        modules_invalidate();
    if (give_up(block))
        log_ending(EVENT_FREE, block, site);
    return true;
}

void heap_end_free(void)
{
    releasing = NULL;
}

uint64_t heap_report_fork(void)
{
    bool has_log = agent_settings.heap != CHANNEL_HEAP_OFF || agent_tracks_mappings;
    return has_log ? bequest_mark_fork(EVENT_FORK) : 0;
}
