#include "report/info_pools.h"

#include "model/blocks.h"
#include "model/pool_table.h"
#include "report/print.h"

enum {
    SCREENFUL = 20
};

typedef struct {
    const char *name;
    Estimate live_bytes;
    Estimate peak_bytes;
    Estimate allocated_bytes;
} PoolRow;

typedef VEC(PoolRow) PoolRows;

static int by_peak(const void *left, const void *right)
{
    const PoolRow *a = left, *b = right;
    int order = COMPARE(b->peak_bytes.value, a->peak_bytes.value);
    return order ? order : strcmp(a->name, b->name);
}

static PoolRows gather(const Selection *selection)
{
    PoolRows rows = {0};
    const PoolTable *table = selection->recording->pools;
    for (size_t i = 0; table && i < table->pools.count; i++) {
        const Pool *pool = &table->pools.items[i];
        Selection of_pool = *selection;
        of_pool.pool = pool->name;
        of_pool.heaps = &pool->heaps;
        if (selection_require(&of_pool, SUBJECT_HEAP, NULL))
            vec_push(&rows, (PoolRow){pool->name, blocks_weigh(&of_pool, blocks_in_use).bytes,
                                      blocks_weigh(&of_pool, blocks_at_peak).bytes,
                                      blocks_weigh(&of_pool, blocks_allocated).bytes});
    }
    vec_sort(&rows, by_peak);
    return rows;
}

json_t *info_pools_json(const Selection *selection)
{
    json_t *pools = json_array();
    PoolRows rows = gather(selection);
    vec_each (row, &rows) {
        json_t *pool = json_push_object(pools);
        json_put_text(pool, "name", row->name);
        json_put_estimate(pool, "live_bytes", row->live_bytes);
        json_put_estimate(pool, "peak_bytes", row->peak_bytes);
        json_put_estimate(pool, "allocated_bytes", row->allocated_bytes);
    }
    vec_clear(&rows);
    return pools;
}

void info_pools_print(const Selection *selection, const ReportOptions *options, FILE *out)
{
    PoolRows rows = gather(selection);
    if (!rows.count)
        return;
    fprintf(out, "\n%s; --pool NAME shows one as the heap\n",
            print_plural((int64_t)rows.count, "pool").text);
    print_line(out, "%9s %*s %9s %*s %9s %*s %s", "live", PRINT_ERROR_COLUMNS, "", "peak",
               PRINT_ERROR_COLUMNS, "", "allocated", PRINT_ERROR_COLUMNS, "", "name");
    size_t shown = report_limit(options, options->row_count, SCREENFUL, rows.count);
    for (const PoolRow *row = rows.items; row < rows.items + shown; row++)
        print_line(out, "%9s %s %9s %s %9s %s %s", units_size(row->live_bytes.value).text,
                   print_error_column(units_size, row->live_bytes).text,
                   units_size(row->peak_bytes.value).text,
                   print_error_column(units_size, row->peak_bytes).text,
                   units_size(row->allocated_bytes.value).text,
                   print_error_column(units_size, row->allocated_bytes).text, row->name);
    if (shown < rows.count)
        print_omitted(out, rows.count - shown, "pool");
    vec_clear(&rows);
}
