/* The memory readings of one process. All zeroes is an empty history.
 *
 * A detailed reading, or audit, keeps only what the trace said had changed. The state at any one of
 * them is replayed when it is asked for. */
#pragma once

#include "model/heap.h"
#include "trace/record.h"

typedef struct {
    TraceMemory counters;
    size_t tick; /* an index into the recording's ticks; past them if the trace ends first */
} Reading;

/* One of the program's own. */
typedef struct {
    uint64_t serial;
    int64_t size_bytes; /* 0 once it is gone */
    int64_t resident_bytes;
    int64_t mapped_ns;
    OriginId origin;
    Backing backing;
} OwnMapping;

/* Where the changes of an audit begin or end in the history's arrays. */
typedef struct {
    size_t absences;
    size_t mappings;
} ChangeMark;

typedef struct {
    TraceLedger ledger;
    const Heap *heap;  /* NULL if it was not seen */
    bool is_whole;     /* false if it builds on a reading in a segment that is missing */
    size_t tick_count; /* of the recording's ticks that came before it */
    ChangeMark first;  /* the changes that make up its state, those of earlier audits included */
    ChangeMark end;
    size_t first_pin;
    size_t end_pin;
} Audit;

typedef struct {
    VEC(Reading) readings; /* both in order of time */
    VEC(Audit) audits;
    VEC(TraceBlockAbsent) absences;
    VEC(OwnMapping) mappings;
    VEC(TracePin) pins; /* with the recording's stack ids */
} MemoryHistory;

void memory_history_clear(MemoryHistory *history);

typedef struct {
    const Reading *items;
    size_t count;
} Readings;

typedef struct {
    const Audit *items;
    size_t count;
} Audits;

/* Each gives those from `from_ns` and before `to_ns`. Valid until more are added. */
Readings memory_history_readings(const MemoryHistory *history, int64_t from_ns, int64_t to_ns);
Audits memory_history_audits(const MemoryHistory *history, int64_t from_ns, int64_t to_ns);

typedef struct {
    bool is_known;
    int64_t time_ns;
    int64_t rss_bytes;
} MemoryLevel;

/* From the last reading of either kind before `time_ns`. */
MemoryLevel memory_history_last_level(const MemoryHistory *history, int64_t time_ns);

static inline int64_t reading_rss_bytes(const Reading *reading)
{
    const TraceMemory *counters = &reading->counters;
    return (int64_t)(counters->anonymous_bytes + counters->file_bytes + counters->shared_bytes);
}

/* The records of a detailed reading whose ledger, which names the process, has yet to come. */
typedef struct {
    VEC(TraceBlockAbsent) absences;
    VEC(TraceMapping) mappings;
    VEC(TracePin) pins;
} MemoryDraft;

/* Frees them, and leaves an empty draft. */
void memory_draft_reset(MemoryDraft *draft);
