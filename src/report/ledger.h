/* How reports show a ledger. Each takes one that has passed ledger_check(). */
#pragma once

#include "model/ledger.h"
#include "report/json.h"

/* A new object with "rss" and each row, which is null if it was not measured. NULL gives null. */
json_t *ledger_json(const TraceLedger *ledger);
