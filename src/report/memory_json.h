/* The JSON of a process's resident memory. Each takes an account that has been explained. */
#pragma once

#include "model/memory_accounts.h"
#include "report/json.h"

/* Sets everything but "series" and "sites". */
void memory_json_put_account(json_t *object, const MemoryAccounts *accounts,
                             const MemoryAccount *account);

json_t *memory_json_site(const MemoryAccounts *accounts, const ResidentSite *site);

/* An entry for each tick of the memory interval in the range. With a `point_count`, only the last
 * of those that fall in one of so many steps, and one with a ledger if there is any. */
json_t *memory_json_series(const Selection *selection, const MemoryHistory *history,
                           int64_t point_count);

/* The value of a site's "kind". */
const char *memory_json_kind(PieceKind kind);
