/* The parts of `summary`, each in a file of its own. A part is gathered into zeroes, and has an
 * `absence` if its subject was not measured. Its JSON is then null, and its topic says why. */
#pragma once

#include "model/function_totals.h"
#include "model/gc_sites.h"
#include "model/leaks.h"
#include "model/memory_accounts.h"
#include "model/message_table.h"
#include "model/rss_cause.h"
#include "model/site_totals.h"
#include "model/wait_totals.h"
#include "report/summary_topic.h"
#include "report/zones.h"

typedef struct {
    GError *absence;
    Profile *profile;
    Estimate total_ns;
    int64_t sample_count;
    FunctionTotals functions;
    const char *caller; /* for whom the first mostly works, if its own name says little; or NULL */
    FunctionTotal branch; /* if none is hot, the one under which most of the time is; or zeroes */
} CpuSummary;

void summary_cpu_gather(CpuSummary *cpu, const Selection *selection, Notes *notes);
json_t *summary_cpu_json(const CpuSummary *cpu);
/* `busy` is the share of the time, up to 1, for which the program would keep a core busy. */
void summary_cpu_describe(const CpuSummary *cpu, double busy, Topics *topics);
void summary_cpu_clear(CpuSummary *cpu);

typedef struct {
    GError *absence;
    const Selection *selection;
    WaitTotals totals;
    int64_t cpu_ns; /* 0 if it was not measured */
    size_t shown;   /* the rows of blocked time that matter */
} WaitSummary;

void summary_waits_gather(WaitSummary *waits, const Selection *selection, int64_t cpu_ns,
                          Notes *notes);
/* CPU time over the time that other work on the machine left, up to 1. */
double summary_waits_busy_share(const WaitSummary *waits);
json_t *summary_waits_json(const WaitSummary *waits);
void summary_waits_describe(const WaitSummary *waits, Topics *topics);
void summary_waits_clear(WaitSummary *waits);

/* Of the largest process. */
typedef struct {
    GError *absence;
    MemoryAccounts accounts;
    const ResidentSite *largest_mapping; /* the most resident of the anonymous ones, or NULL */
    const ResidentSite *absent_site;     /* the heap's largest, if it is mostly not resident */
} MemorySummary;

void summary_memory_gather(MemorySummary *memory, const Selection *selection);
json_t *summary_memory_json(const MemorySummary *memory);
/* After a topic on growth, it leaves out the rows that would repeat it. */
void summary_memory_describe(const MemorySummary *memory, bool has_grown, int64_t leaked_bytes,
                             Topics *topics);
void summary_memory_clear(MemorySummary *memory);
const char *summary_memory_meaning(const TraceLedger *ledger, LedgerRow row);

/* It has a topic only if RSS rose. */
typedef struct {
    RssGrowth growth;
    RssCause cause;
    const TraceSettings *settings;
    const Process *process;
    bool is_among_others;
    Sites *sites;
} GrowthSummary;

void summary_growth_gather(GrowthSummary *summary, const MemorySummary *memory);
json_t *summary_growth_json(const GrowthSummary *summary);
/* Returns whether it is worth a look. */
bool summary_growth_describe(const GrowthSummary *summary, int64_t leaked_bytes, Topics *topics);
void summary_growth_clear(GrowthSummary *summary);

typedef struct {
    GError *absence;
    const TraceSettings *settings;
    Sites *sites;
    SiteTotals allocated;
    Weight allocated_sum;
    Estimate peak_bytes;
    Estimate inuse_bytes;
    Sites *leak_sites; /* apart, because a leak has its own example */
    Findings findings;
    size_t leak_count;
    Estimate leaked_bytes;
    size_t unclear_count;
} HeapSummary;

void summary_heap_gather(HeapSummary *heap, const Selection *selection, Notes *notes);
json_t *summary_heap_json(const HeapSummary *heap);
json_t *summary_heap_leaks_json(const HeapSummary *heap);
/* Leaks are weighed against `rss_bytes`, which is 0 if that was not measured. If there is none, it
 * says whether one could be behind the growth. */
void summary_heap_describe(const HeapSummary *heap, int64_t rss_bytes, const GrowthSummary *growth,
                           Topics *topics);
/* Sets the topic's remedy to an interval that would show a leak of this size, if the present one
 * could miss it. Returns whether it did. */
bool summary_heap_advise(const TraceSettings *settings, int64_t leak_bytes, Topic *topic);
void summary_heap_clear(HeapSummary *heap);

/* Without a collector there is no absence to explain, and no topic. */
typedef struct {
    GcFiguresList collectors;
    Sites *sites;
    GcSites allocations; /* from the first */
} GcSummary;

void summary_gc_gather(GcSummary *gc, const Selection *selection);
json_t *summary_gc_json(const GcSummary *gc);
void summary_gc_describe(const GcSummary *gc, Topics *topics);
void summary_gc_clear(GcSummary *gc);

/* Without zones, the same. */
typedef struct {
    ZoneTotals totals;
} ZoneSummary;

void summary_zones_gather(ZoneSummary *zones, const Selection *selection, Notes *notes);
json_t *summary_zones_json(const ZoneSummary *zones);
void summary_zones_describe(const ZoneSummary *zones, Topics *topics);
void summary_zones_clear(ZoneSummary *zones);

/* Of the program's messages. It has a topic only if there are errors. */
typedef struct {
    int64_t count;
    int64_t error_count; /* fatal ones included */
    VEC(Message) errors; /* the first two, and the last */
} MessageSummary;

void summary_messages_gather(MessageSummary *summary, const Selection *selection);
json_t *summary_messages_json(const MessageSummary *summary);
void summary_messages_describe(const MessageSummary *summary, Topics *topics);
void summary_messages_clear(MessageSummary *summary);
