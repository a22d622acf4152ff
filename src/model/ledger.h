/* The rows of a ledger: a process's resident bytes by owner, which add up to its RSS. */
#pragma once

#include "model/estimate.h"
#include "trace/record.h"

#include <glib.h>

typedef enum {
    LEDGER_HEAP_LIVE,
    LEDGER_HEAP_FREE,
    LEDGER_MAPPED,
    LEDGER_GC_HEAP,
    LEDGER_STACKS,
    LEDGER_FILES,
    LEDGER_SHARED,
    LEDGER_PROFILER,
    LEDGER_OTHER,
    LEDGER_ROW_COUNT,
} LedgerRow;

/* Fails if a figure is too large to be real. The rest of this file needs one that has passed. */
bool ledger_check(const TraceLedger *ledger, GError **error);

const char *ledger_key(LedgerRow row);

/* A row that was not measured has 0 bytes, and LEDGER_OTHER holds what belongs in it. */
bool ledger_measures(const TraceLedger *ledger, LedgerRow row);

/* LEDGER_OTHER is negative if the other rows claim more than the RSS. */
int64_t ledger_bytes(const TraceLedger *ledger, LedgerRow row);

/* Whether so much live or free heap, or a gain of so much, is more than sampling can explain. */
bool ledger_live_is_evident(Estimate live_bytes);
bool ledger_free_is_evident(const TraceSettings *settings, Estimate free_bytes);

/* Likewise for a row as it stands. Only the two of the heap can be in doubt. */
bool ledger_is_evident(const TraceSettings *settings, const TraceLedger *ledger, LedgerRow row);
