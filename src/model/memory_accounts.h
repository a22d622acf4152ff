/* What is known of each process's resident memory at the end of a range. */
#pragma once

#include "model/ledger.h"
#include "model/pins.h"
#include "model/resident_sites.h"

typedef struct {
    const Process *process;
    bool counts;            /* see resident_counts() */
    MemoryLevel latest;     /* always known */
    int64_t peak_rss_bytes; /* since the process began */
    const Audit *audit;     /* NULL if there is none, and then there are no sites and pins */

    /* These are set by memory_accounts_explain(). */
    ResidentSites sites;
    bool has_much_free;
    Pins pins; /* only with much free */
    Notes notes;
} MemoryAccount;

typedef struct {
    const Selection *selection;
    Sites *sites;
    Sites *pin_sites;     /* apart, because a pin has its own example */
    MemoryAccount *items; /* those that count first, and then the largest */
    size_t count;
    size_t unread_count; /* processes that had no reading, and have no account */
} MemoryAccounts;

MemoryAccounts memory_accounts_new(const Selection *selection);
void memory_accounts_clear(MemoryAccounts *accounts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MemoryAccounts, memory_accounts_clear)

/* Finds the sites, pins and notes of the first `count`. Call it once. */
void memory_accounts_explain(MemoryAccounts *accounts, size_t count);

/* Whether a reading after the ledger shows a very different RSS. */
bool memory_account_is_outdated(const MemoryAccount *account);
