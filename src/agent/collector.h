/* Writes the events of garbage collectors, whether they were found or have registered.
 *
 * A collector stops other threads wherever they are, also while they hold a lane. So all of this is
 * signal-safe, and a thread that may have stopped the world never waits for a lane's holder. */
#pragma once

#include "agent/agent.h"
#include "channel/collectors.h"

#include <sonde.h>

/* True while this thread may be keeping others stopped. */
extern THREAD_LOCAL bool collector_stops_world;

/* What `collector` is, from now on. Only one thread may describe it at a time. */
void collector_describe(uint32_t collector, const ChannelCollector *description);

/* `site`, the caller's return address, asks for the stack. It may be NULL. */
void collector_begin(uint32_t collector, SondeGcSpan span, const void *site);
void collector_end(uint32_t collector, SondeGcSpan span);

void collector_report_heap(uint32_t collector, uint64_t size_bytes);
void collector_report_count(uint32_t collector, uint64_t collections);
void collector_report_counters(const ChannelGcCounters *totals);
void collector_report_cycle(const ChannelGcCounters *cycle, const void *site);

/* As the heap's countdown (see sampler.h), but 0 only until it is first drawn. */
extern THREAD_LOCAL uint64_t collector_countdown;

void collector_sample(uint32_t collector, size_t size_bytes, const void *site);

static inline void collector_allocate(uint32_t collector, size_t size_bytes, const void *site)
{
    if (likely(size_bytes < collector_countdown))
        collector_countdown -= size_bytes;
    else
        collector_sample(collector, size_bytes, site);
}
