/* The garbage collectors of a recording. Their fields are for reading. */
#pragma once

#include "model/gc_counters.h"
#include "model/recording.h"

/* The runtime's figures since its process began. */
typedef struct {
    int64_t time_ns;
    GcCounters counters;
    int64_t max_pause_ns;
} GcTotals;

typedef struct {
    int64_t time_ns;
    int64_t heap_bytes;
    int64_t max_heap_bytes;
} GcLevel;

typedef struct {
    int64_t time_ns; /* of its start */
    int64_t duration_ns;
    int64_t heap_bytes; /* after it */
    int64_t phase_ns[PHASE_COUNT];
    OriginId origin;
    bool is_shutdown;
} GcCollection;

typedef struct {
    int64_t time_ns; /* of its start */
    int64_t duration_ns;
    OriginId origin;
    bool is_shutdown;
} GcPause;

typedef struct {
    int64_t time_ns;
    int64_t size_bytes;
    OriginId origin;
} GcBlock;

typedef struct {
    uint32_t process;   /* an index into the recording's */
    uint32_t knowledge; /* GcKnowledge bits */
    int64_t found_ns;
    const char *name;
    const char *version;
    const char *note;

    /* In order of time, and each differs from the one before. */
    VEC(GcTotals) totals;
    VEC(GcLevel) levels;

    /* In the order of the trace. */
    VEC(GcCollection) collections;
    VEC(GcPause) pauses;
    VEC(GcBlock) blocks;
} Collector;

struct CollectorTable {
    VEC(Collector) collectors;
    Interner keys; /* private */
};

typedef struct {
    const Collector *items;
    size_t count;
} Collectors;

/* In the order in which they were found. Valid until the recording grows. */
Collectors collector_table_all(const Recording *recording);

/* Whether it has all of these GcKnowledge bits. */
static inline bool collector_knows(const Collector *collector, uint32_t knowledge)
{
    return (collector->knowledge & knowledge) == knowledge;
}

/* Takes in a record of its kinds, and makes the table if the recording has none yet. */
bool collector_table_add(Recording *recording, const TraceRecord *record, GError **error);

void collector_table_free(CollectorTable *table);
