/* The parts of `summary`, each in a file of its own. A part is gathered into zeroes, and has an
 * `absence` if its subject was not measured. Its JSON is then null, and its text says why. */
#pragma once

#include "model/function_totals.h"
#include "model/gc_sites.h"
#include "model/leaks.h"
#include "model/memory_accounts.h"
#include "model/message_table.h"
#include "model/site_totals.h"
#include "model/wait_totals.h"
#include "report/json.h"
#include "report/print.h"

enum {
    SUMMARY_COLUMNS = 100,
    SUMMARY_NAME_COLUMNS = SUMMARY_COLUMNS - 20,
};

/* One line of a part's table. */
void summary_print_row(UnitFormat format, Estimate part, Estimate whole, const char *name,
                       FILE *out);

typedef struct {
    GError *absence;
    Profile *profile;
    Estimate total_ns;
    FunctionTotals functions;
} CpuSummary;

void summary_cpu_gather(CpuSummary *cpu, const Selection *selection, Notes *notes);
json_t *summary_cpu_json(const CpuSummary *cpu);
void summary_cpu_print(const CpuSummary *cpu, const char *arguments, FILE *out);
void summary_cpu_clear(CpuSummary *cpu);

typedef struct {
    GError *absence;
    const Selection *selection;
    WaitTotals totals;
    size_t shown; /* the rows of blocked time that matter */
} WaitSummary;

void summary_waits_gather(WaitSummary *waits, const Selection *selection, Notes *notes);
json_t *summary_waits_json(const WaitSummary *waits);
void summary_waits_print(const WaitSummary *waits, const char *arguments, FILE *out);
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
void summary_memory_print(const MemorySummary *memory, const char *arguments, FILE *out);
void summary_memory_clear(MemorySummary *memory);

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
    size_t unclear_count;
} HeapSummary;

void summary_heap_gather(HeapSummary *heap, const Selection *selection, Notes *notes);
json_t *summary_heap_json(const HeapSummary *heap);
json_t *summary_heap_leaks_json(const HeapSummary *heap);
void summary_heap_print(const HeapSummary *heap, const char *arguments, FILE *out);
void summary_heap_clear(HeapSummary *heap);

/* Without a collector there is no absence to explain, and no text. The text begins with a blank
 * line. */
typedef struct {
    GcFiguresList collectors;
    Sites *sites;
    GcSites allocations; /* from the first */
} GcSummary;

void summary_gc_gather(GcSummary *gc, const Selection *selection);
json_t *summary_gc_json(const GcSummary *gc);
void summary_gc_print(const GcSummary *gc, const char *arguments, FILE *out);
void summary_gc_clear(GcSummary *gc);

/* Of the program's messages. Its text is like that of collectors, and only tells of errors. */
typedef struct {
    int64_t count;
    int64_t error_count; /* fatal ones included */
    VEC(Message) errors; /* the first two, and the last */
} MessageSummary;

void summary_messages_gather(MessageSummary *summary, const Selection *selection);
json_t *summary_messages_json(const MessageSummary *summary);
void summary_messages_print(const MessageSummary *summary, const char *arguments, FILE *out);
void summary_messages_clear(MessageSummary *summary);
