/* The JSON of a process's resident memory. Each takes an account that has been explained. */
#pragma once

#include "model/memory_accounts.h"
#include "report/json.h"

/* Sets everything but "series" and "sites". */
void memory_json_put_account(json_t *object, const MemoryAccounts *accounts,
                             const MemoryAccount *account);

json_t *memory_json_site(const MemoryAccounts *accounts, const ResidentSite *site);

/* An entry for each tick of the memory interval in the range. */
json_t *memory_json_series(const Selection *selection, const MemoryHistory *history);

/* The value of a site's "kind". */
const char *memory_json_kind(PieceKind kind);
