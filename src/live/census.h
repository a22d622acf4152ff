/* The processes and threads that are running, with their heaps and their last readings. */
#pragma once

#include "live/heaps.h"

typedef struct Census Census;

typedef struct {
    uint32_t processes;
    uint64_t threads;
    uint64_t threads_started;
} Headcount;

/* Over the processes that were read at the last tick that read any. */
typedef struct {
    uint32_t process_count; /* 0 if there has been no reading */
    TraceMemory reading;
    uint32_t ledger_count; /* those of the processes that have a ledger */
    TraceLedger ledger;    /* its time is that of the oldest */
} MemorySums;

Census *census_new(Heaps *heaps);
void census_free(Census *census);

/* Takes in any record. Those of segments and ticks must come here before anywhere else. */
bool census_add(Census *census, const TraceRecord *record, GError **error);

bool census_is_running(const Census *census, ProcessKey key);

/* Whether it has run a program of its own since the trace first named it. */
bool census_saw_exec(const Census *census, ProcessKey key);

/* These two visit every process. The first is true just after a tick. */
Headcount census_count(const Census *census);
MemorySums census_memory(const Census *census);
