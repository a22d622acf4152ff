#include "model/ledger.h"

#include "base/error.h"
#include "model/value_limit.h"

/* In standard errors. */
#define LIVE_ERRORS 2.2 /* five samples of small blocks */
#define FREE_ERRORS 2.5 /* 6.25 intervals */

static const struct {
    const char *key;
    size_t offset;
} ROWS[LEDGER_ROW_COUNT] = {
    [LEDGER_HEAP_LIVE] = {"heap_live", offsetof(TraceLedger, heap_live_bytes)},
    [LEDGER_HEAP_FREE] = {"heap_free", offsetof(TraceLedger, heap_free_bytes)},
    [LEDGER_MAPPED] = {"mapped", offsetof(TraceLedger, mapped_bytes)},
    [LEDGER_GC_HEAP] = {"gc_heap", offsetof(TraceLedger, gc_heap_bytes)},
    [LEDGER_STACKS] = {"stacks", offsetof(TraceLedger, stacks_bytes)},
    [LEDGER_FILES] = {"files", offsetof(TraceLedger, files_bytes)},
    [LEDGER_SHARED] = {"shared", offsetof(TraceLedger, shared_bytes)},
    [LEDGER_PROFILER] = {"profiler", offsetof(TraceLedger, profiler_bytes)},
    [LEDGER_OTHER] = {.key = "other"},
};

static uint64_t stated_bytes(const TraceLedger *ledger, LedgerRow row)
{
    return G_STRUCT_MEMBER(const uint64_t, ledger, ROWS[row].offset);
}

bool ledger_check(const TraceLedger *ledger, GError **error)
{
    uint64_t bits = ledger->rss_bytes | ledger->pss_bytes | ledger->heap_error_bytes |
                    ledger->padding_bytes | ledger->static_bytes;
    for (LedgerRow row = 0; row < LEDGER_OTHER; row++)
        bits |= stated_bytes(ledger, row);
    return bits < VALUE_LIMIT || error_set(error, "a ledger is impossibly large");
}

const char *ledger_key(LedgerRow row)
{
    return ROWS[row].key;
}

bool ledger_measures(const TraceLedger *ledger, LedgerRow row)
{
    if (row == LEDGER_HEAP_LIVE || row == LEDGER_HEAP_FREE)
        return ledger->sees_heap;
    return row != LEDGER_MAPPED || ledger->sees_mappings;
}

int64_t ledger_bytes(const TraceLedger *ledger, LedgerRow row)
{
    if (row != LEDGER_OTHER)
        return ledger_measures(ledger, row) ? (int64_t)stated_bytes(ledger, row) : 0;
    int64_t left_bytes = (int64_t)ledger->rss_bytes;
    for (LedgerRow named = 0; named < LEDGER_OTHER; named++)
        left_bytes -= ledger_bytes(ledger, named);
    return left_bytes;
}

bool ledger_live_is_evident(Estimate live_bytes)
{
    return (double)live_bytes.value > LIVE_ERRORS * sqrt(live_bytes.variance);
}

/* Live blocks that got no sample look free, and add nothing to the error that the samples show. So
 * it is tested against the error that there would be if all of it were live. */
bool ledger_free_is_evident(const TraceSettings *settings, Estimate free_bytes)
{
    double bytes = (double)MAX(free_bytes.value, 0), variance = free_bytes.variance;
    if (settings->heap_mode == HEAP_MODE_SAMPLED)
        variance += bytes * (double)settings->heap_interval_bytes;
    return bytes > FREE_ERRORS * sqrt(variance);
}

bool ledger_is_evident(const TraceSettings *settings, const TraceLedger *ledger, LedgerRow row)
{
    double error = (double)ledger->heap_error_bytes;
    Estimate bytes = {ledger_bytes(ledger, row), error * error};
    return row == LEDGER_HEAP_LIVE   ? ledger_live_is_evident(bytes)
           : row == LEDGER_HEAP_FREE ? ledger_free_is_evident(settings, bytes)
                                     : true;
}
