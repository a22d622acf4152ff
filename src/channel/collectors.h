/* What the agent says of garbage collectors. A process numbers its own, and declares each before
 * its first event, so a child of fork declares them again. */
#pragma once

#include "channel/druntime.h"
#include "channel/events.h"

enum {
    EVENT_GC_DECLARE = EVENT_FIRST_COLLECTOR, /* replaces an earlier declaration */
    EVENT_GC_BEGIN,                           /* a ChannelGcValue: the SondeGcSpan */
    EVENT_GC_END,                             /* likewise */
    EVENT_GC_HEAP,                            /* a ChannelGcValue: the bytes that it holds now */
    EVENT_GC_ALLOCATE,                        /* a ChannelGcValue: the size of a sampled block */
    EVENT_GC_COUNT,                           /* a ChannelGcValue: its own count of collections */
    EVENT_GC_COUNTERS,                        /* a ChannelGcCounters: druntime's totals */
    EVENT_GC_CYCLE, /* a ChannelGcCounters: what a collection that ends now has added to them */
};

enum {
    COLLECTOR_DRUNTIME,
    COLLECTOR_BOEHM,
    COLLECTOR_FIRST_REGISTERED,
    COLLECTOR_LIMIT = 32,
};

/* How a collector's work can be seen. */
typedef enum {
    GC_ACCESS_SPANS,    /* it tells of beginnings and ends */
    GC_ACCESS_CYCLES,   /* its counters are read around each collection */
    GC_ACCESS_COUNTERS, /* they can only be read from time to time */
    GC_ACCESS_STRIPPED, /* not at all, for want of symbols */
    GC_ACCESS_UNKNOWN,  /* not at all: it is not a version that we know */
    GC_ACCESS_COUNT,
} GcAccess;

typedef struct {
    ChannelEvent event;
    uint32_t collector;
    uint16_t access; /* a GcAccess */
    uint16_t sees_allocations;
    uint64_t code;                             /* an address in the runtime's library, or 0 */
    uint64_t counters[DRUNTIME_COUNTER_COUNT]; /* their addresses, for GC_ACCESS_COUNTERS */
    char name[128];
    char version[64];
} ChannelCollector;

typedef struct {
    ChannelEvent event;
    uint64_t collector;
    uint64_t value;
} ChannelGcValue;

typedef struct {
    ChannelEvent event;
    uint32_t collector;
    uint32_t is_shutdown;                    /* of a cycle */
    uint64_t age_ns;                         /* of a cycle: how long ago it began */
    uint64_t values[DRUNTIME_COUNTER_COUNT]; /* in druntime's units */
} ChannelGcCounters;

_Static_assert(sizeof(ChannelCollector) == 272 && sizeof(ChannelGcValue) == 32 &&
                   sizeof(ChannelGcCounters) == 80,
               "the agent and the recorder share these layouts");
