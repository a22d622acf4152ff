/* The rows of a ledger: a process's resident bytes by owner, which add up to its RSS. */
#pragma once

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
