/* What the recorder knows of one garbage collector, and the records that follow from it. */
#pragma once

#include "channel/collectors.h"
#include "record/agent_events.h"

#include <sonde.h>

typedef struct {
    bool is_open;
    int64_t since_ns;
    StackId stack;
} GcSpan;

typedef struct {
    TraceGcTotals totals; /* has its key */
    ProcessKey process;
    int64_t declared_ns;
    uint32_t knowledge;
    GcAccess access;
    char *name;
    char *version;
    uint64_t code; /* as in ChannelCollector */
    uint64_t counters[DRUNTIME_COUNTER_COUNT];
    bool has_agent;
    bool is_inherited;  /* its own figures began before a fork */
    bool has_missed;    /* it has counted collections that we did not see */
    bool is_unreadable; /* the kernel has refused us its counters */

    GcSpan spans[SONDE_GC_SHUTDOWN]; /* a shutdown takes the place of SONDE_GC_COLLECTION */
    TraceCollection collection;      /* the one under way */
    uint64_t collections_seen;
    bool has_news; /* `totals` has changed since it was written */
} Collector;

void collector_declare(Collector *collector, Journal *journal);

/* Declares it again if any of these GcKnowledge bits are new. */
void collector_learn(Collector *collector, Journal *journal, uint32_t knowledge);

/* Only if they have changed. */
void collector_write_totals(Collector *collector, Journal *journal, int64_t time_ns);

void collector_begin_span(Collector *collector, const Journal *journal, const AgentEvent *event,
                          SondeGcSpan span);
void collector_end_span(Collector *collector, Journal *journal, const AgentEvent *event,
                        SondeGcSpan span);

/* Keeps the watermark behind what is under way, which will count where it began. */
void collector_owe(const Collector *collector, Journal *journal);

void collector_set_heap(Collector *collector, Journal *journal, uint64_t size_bytes);
void collector_set_count(Collector *collector, Journal *journal, uint64_t collections);

/* These take druntime's counters, and return false for values that no runtime can have reached. */
bool collector_set_counters(Collector *collector, Journal *journal, const uint64_t *values);
bool collector_add_cycle(Collector *collector, Journal *journal, const AgentEvent *event,
                         const ChannelGcCounters *cycle);

/* Writes it into a new segment. */
void collector_carry(Collector *collector, Journal *journal);

void collector_free(Collector *collector);
