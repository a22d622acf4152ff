#include "report/ledger.h"

#include "report/print.h"

static const struct {
    char glyph;
    const char *meaning;
} ROWS[LEDGER_ROW_COUNT] = {
    [LEDGER_HEAP_LIVE] = {'#', "live heap blocks"},
    [LEDGER_HEAP_FREE] = {'-', "free memory that the allocator holds"},
    [LEDGER_MAPPED] = {'m', "the program's own mappings"},
    [LEDGER_GC_HEAP] = {'g', "a garbage collector's heap"},
    [LEDGER_STACKS] = {'t', "thread stacks"},
    [LEDGER_FILES] = {'f', "code and mapped files"},
    [LEDGER_SHARED] = {'s', "shared memory"},
    [LEDGER_PROFILER] = {'p', "Sonde's agent"},
    [LEDGER_OTHER] = {'o', "other anonymous memory"},
};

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

char ledger_glyph(LedgerRow row)
{
    return ROWS[row].glyph;
}

const char *ledger_meaning(LedgerRow row)
{
    return ROWS[row].meaning;
}

static void print_aside(const char *before, uint64_t size_bytes, const char *after, FILE *out)
{
    if (size_bytes)
        print_line(out, "%36s%s%s%s", "", before, units_size((int64_t)size_bytes).text, after);
}

static void print_row(const TraceLedger *ledger, LedgerRow row, FILE *out)
{
    if (!ledger_measures(ledger, row)) {
        print_line(out, "    %-9s %18s  %s", ledger_key(row), "not measured", ROWS[row].meaning);
        return;
    }
    int64_t size_bytes = ledger_bytes(ledger, row);
    print_line(out, "  %c %-9s %11s %5.1f%%  %s", ROWS[row].glyph, ledger_key(row),
               units_size(size_bytes).text, print_percent(size_bytes, (int64_t)ledger->rss_bytes),
               ROWS[row].meaning);
    if (row == LEDGER_HEAP_LIVE)
        print_aside("", ledger->padding_bytes, " of it is the allocator's padding", out);
    if (row == LEDGER_HEAP_FREE)
        print_aside("±", ledger->heap_error_bytes, " between these two, by sampling", out);
    if (row == LEDGER_GC_HEAP)
        print_line(out, "%36s%s", "", "garbage included; `sonde gc` says what fills it");
    if (row == LEDGER_OTHER)
        print_aside("", ledger->static_bytes, " of it is static data", out);
}

void ledger_print(const TraceLedger *ledger, FILE *out)
{
    for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++) {
        if (row != LEDGER_GC_HEAP || ledger->gc_heap_bytes)
            print_row(ledger, row, out);
    }
    print_line(out, "    %-9s %11s %5.1f%%  PSS is %s", "rss",
               units_size((int64_t)ledger->rss_bytes).text, 100.0,
               units_size((int64_t)ledger->pss_bytes).text);
}
