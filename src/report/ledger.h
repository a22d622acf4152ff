/* How reports show a ledger. Each takes one that has passed ledger_check(). */
#pragma once

#include "model/ledger.h"
#include "report/json.h"

/* A new object with "rss" and each row, which is null if it was not measured. NULL gives null. */
json_t *ledger_json(const TraceLedger *ledger);

/* The character that stands for a row in a chart. */
char ledger_glyph(LedgerRow row);

/* What a row holds, in a few plain words. */
const char *ledger_meaning(LedgerRow row);

/* A line for each row, and one for the total. */
void ledger_print(const TraceLedger *ledger, FILE *out);
