#include "report/ledger.h"

json_t *ledger_json(const TraceLedger *ledger)
{
    if (!ledger)
        return json_null();
    json_t *json = json_object();
    json_put_integer(json, "rss", (int64_t)ledger->rss_bytes);
    for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++)
        json_put(json, ledger_key(row),
                 json_integer_if(ledger_measures(ledger, row), ledger_bytes(ledger, row)));
    return json;
}
