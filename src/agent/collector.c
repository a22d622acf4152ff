#include "agent/collector.h"

#include "agent/lane.h"
#include "agent/sampler.h"
#include "agent/stack.h"
#include "channel/api.h"
#include "channel/stamp.h"

THREAD_LOCAL bool collector_stops_world;
THREAD_LOCAL uint64_t collector_countdown;

static ChannelCollector descriptions[COLLECTOR_LIMIT];
static atomic_bool is_described[COLLECTOR_LIMIT];
static _Atomic uint32_t registered_count;

/* An atomic_bool for each that the recorder has been told of. A child finds none set. */
static void *_Atomic declared_page;

static bool declare(uint32_t collector, LanePurpose purpose, bool again)
{
    atomic_bool *is_declared = pages_map_once(&declared_page, COLLECTOR_LIMIT, true);
    if (!is_declared)
        return false;
    if (likely(is_declared[collector] && !again))
        return true;

    Lane *lane = lane_acquire(purpose == LANE_TO_END ? LANE_TO_BEGIN : purpose);
    if (lane) {
        ChannelCollector *event = lane_reserve(lane, sizeof *event);
        *event = descriptions[collector];
        lane_publish(lane, &event->event, (ChannelEventKind)EVENT_GC_DECLARE, sizeof *event,
                     CHANNEL_NO_STACK);
        lane_release(lane);
    }
    is_declared[collector] = lane != NULL;
    return lane != NULL;
}

void collector_describe(uint32_t collector, const ChannelCollector *description)
{
    descriptions[collector] = *description;
    descriptions[collector].collector = collector;
    descriptions[collector].sees_allocations &= agent_settings.heap != CHANNEL_HEAP_OFF;
    is_described[collector] = true;
    declare(collector, LANE_TO_BEGIN, true);
}

/* `event` is a copy of the whole, whose header is left to us. */
static void publish(uint32_t collector, int kind, const void *event, size_t size_bytes,
                    const void *site)
{
    /* A program that never asked for any of this is not held up by a slow recorder. */
    bool has_asked = collector >= COLLECTOR_FIRST_REGISTERED && kind != EVENT_GC_ALLOCATE;
    LanePurpose purpose = has_asked ? LANE_TO_TELL : site ? LANE_TO_BEGIN : LANE_TO_END;
    Lane *lane = declare(collector, purpose, false) ? lane_acquire(purpose) : NULL;
    if (unlikely(!lane)) {
        lane_count_lost(lost_gc_events);
        return;
    }
    uint32_t slot = site ? stack_report_here(lane, site) : CHANNEL_NO_STACK;
    if (site && kind == EVENT_GC_BEGIN) /* the walk is not the collector's time */
        lane->stamp = stamp_now(agent_settings.use_counter);
    ChannelEvent *reserved = memcpy(lane_reserve(lane, size_bytes), event, size_bytes);
    lane_publish(lane, reserved, (ChannelEventKind)kind, size_bytes, slot);
    lane_release(lane);
}

_Static_assert(sizeof(ChannelGcCounters) <= LANE_SMALL_ROOM_BYTES, "it may follow a stack");

static void publish_value(uint32_t collector, int kind, uint64_t value, const void *site)
{
    ChannelGcValue event = {.collector = collector, .value = value};
    publish(collector, kind, &event, sizeof event, site);
}

void collector_begin(uint32_t collector, SondeGcSpan span, const void *site)
{
    if (span == SONDE_GC_PAUSE)
        collector_stops_world = true;
    publish_value(collector, EVENT_GC_BEGIN, span, site);
}

void collector_end(uint32_t collector, SondeGcSpan span)
{
    publish_value(collector, EVENT_GC_END, span, NULL);
    if (span == SONDE_GC_PAUSE || span == SONDE_GC_COLLECTION || span == SONDE_GC_SHUTDOWN)
        collector_stops_world = false;
}

void collector_report_heap(uint32_t collector, uint64_t size_bytes)
{
    publish_value(collector, EVENT_GC_HEAP, size_bytes, NULL);
}

void collector_report_count(uint32_t collector, uint64_t collections)
{
    publish_value(collector, EVENT_GC_COUNT, collections, NULL);
}

void collector_report_counters(const ChannelGcCounters *totals)
{
    publish(totals->collector, EVENT_GC_COUNTERS, totals, sizeof *totals, NULL);
}

void collector_report_cycle(const ChannelGcCounters *cycle, const void *site)
{
    publish(cycle->collector, EVENT_GC_CYCLE, cycle, sizeof *cycle, site);
}

/* It shares the random numbers of the heap's sampler, which its first count seeds. */
static bool is_due(size_t size_bytes)
{
    uint64_t interval_bytes = agent_settings.heap_interval_bytes;
    if (!sampler.is_armed) {
        if (sampler_is_inside())
            return false;
        SamplerPause heap = sampler_pause();
        sampler_count(&heap, 0, interval_bytes);
        sampler_resume(heap);
    }
    SamplerPause own = {.countdown = collector_countdown};
    if (!own.countdown)
        sampler_count(&own, 0, interval_bytes);
    bool due = sampler_count(&own, size_bytes, interval_bytes);
    collector_countdown = own.countdown;
    return due;
}

__attribute__((noinline)) void collector_sample(uint32_t collector, size_t size_bytes,
                                                const void *site)
{
    if (agent_settings.heap == CHANNEL_HEAP_OFF)
        collector_countdown = UINT64_MAX;
    else if ((agent_settings.heap == CHANNEL_HEAP_EXACT || is_due(size_bytes)) && link_ensure() &&
             !link_is_paused())
        publish_value(collector, EVENT_GC_ALLOCATE, size_bytes, site);
}

/* The API. A SondeCollector is the collector's number, which is never 0 for one that registers. */

static bool is_registered(SondeCollector collector)
{
    return collector >= COLLECTOR_FIRST_REGISTERED && collector < COLLECTOR_LIMIT &&
           is_described[collector];
}

SondeCollector sonde_agent_gc_register(const char *name)
{
    uint32_t count = registered_count;
    do {
        if (COLLECTOR_FIRST_REGISTERED + count == COLLECTOR_LIMIT) {
            lane_count_lost(lost_gc_events);
            return 0;
        }
    } while (!atomic_compare_exchange_weak(&registered_count, &count, count + 1));

    ChannelCollector description = {.access = GC_ACCESS_SPANS};
    if (name)
        memcpy(description.name, name, strnlen(name, sizeof description.name - 1));
    collector_describe(COLLECTOR_FIRST_REGISTERED + count, &description);
    return COLLECTOR_FIRST_REGISTERED + count;
}

void sonde_agent_gc_begin(SondeCollector collector, SondeGcSpan span)
{
    bool has_stack =
        span == SONDE_GC_COLLECTION || span == SONDE_GC_SHUTDOWN || span == SONDE_GC_PAUSE;
    if (is_registered(collector) && (unsigned)span <= SONDE_GC_SHUTDOWN)
        collector_begin(collector, span, has_stack ? __builtin_return_address(0) : NULL);
}

void sonde_agent_gc_end(SondeCollector collector, SondeGcSpan span)
{
    if (is_registered(collector) && (unsigned)span <= SONDE_GC_SHUTDOWN)
        collector_end(collector, span);
}

void sonde_agent_gc_heap(SondeCollector collector, size_t size)
{
    if (is_registered(collector))
        collector_report_heap(collector, size);
}

void sonde_agent_gc_alloc(SondeCollector collector, size_t size)
{
    if (is_registered(collector))
        collector_allocate(collector, size, __builtin_return_address(0));
}
