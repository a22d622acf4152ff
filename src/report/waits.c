/* What threads waited for, with those that were held up apart from those that had nothing to do. */
#include "report/report.h"

#include "report/print.h"
#include "report/site.h"
#include "report/wait_row.h"

enum {
    SCREENFUL = 10, /* of each kind */
    HOLDERS_SHOWN = 3,
    CALLERS_SHOWN = 4,
    RUN_QUEUES_SHOWN = 3, /* or a busy machine would crowd out the rest */
    DETAIL_PERCENT = 5,   /* of the blocked time: a smaller row goes without its callers */
};

#define ROW_FORMAT "%9s %9s %9s  %s"

static void print_causes(const WaitTotals *totals, FILE *out)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (WaitCause cause = 0; cause < WAIT_CAUSE_COUNT; cause++) {
        if (totals->causes_ns[cause])
            g_string_append_printf(line, "%s%s %s", line->len ? ", " : "",
                                   wait_kinds_cause_name(cause),
                                   units_time(totals->causes_ns[cause]).text);
    }
    print_line(out, "By cause: %s", line->str);
}

static void print_detail(const char *text, FILE *out)
{
    print_line(out, ROW_FORMAT, "", "", "", text);
}

static void print_callers(const StackTable *table, const WaitRow *row, FILE *out)
{
    SymbolPath path = {0};
    stack_table_expand(table, row->stack, &path);
    size_t site = 0;
    while (site < path.count && path.items[site]->function != row->site->function)
        site++;

    g_autoptr(GString) line = g_string_new("  called from");
    for (size_t i = site + 1; i < MIN(path.count, site + 1 + CALLERS_SHOWN); i++)
        g_string_append_printf(line, "%s %s", i > site + 1 ? " <" : "", path.items[i]->function);
    if (path.count > site + 1 + CALLERS_SHOWN)
        g_string_append(line, " < …");
    if (path.count > site + 1)
        print_detail(line->str, out);
    vec_clear(&path);
}

static void print_holders(const Recording *recording, const WaitRow *row, FILE *out)
{
    for (size_t i = 0; i < MIN(row->holders.count, HOLDERS_SHOWN); i++) {
        const WaitShare *holder = &row->holders.items[i];
        g_autofree char *text = wait_row_holder_text(recording, row, holder);
        g_autofree char *line =
            g_strdup_printf("  %.0f%% %s", print_percent(holder->wait_ns, row->wait_ns), text);
        print_detail(line, out);
    }
}

static void print_row(const WaitTotals *totals, const WaitRow *row, FILE *out)
{
    const Recording *recording = totals->recording;
    g_autofree char *text = wait_row_text(row);
    g_autofree char *thread = wait_row_thread_text(recording, row->threads.items[0].thread);
    g_autofree char *line = row->threads.count > 1 ? g_strdup_printf("%s: %s and %zu more", text,
                                                                     thread, row->threads.count - 1)
                                                   : g_strdup_printf("%s: %s", text, thread);
    bool is_counted = wait_row_is_counted(recording, row);
    g_autofree char *longest =
        g_strconcat(recording->settings.wait_source == WAIT_SOURCE_STATES ? "~" : "",
                    units_time(row->longest_ns).text, NULL);
    print_line(out, ROW_FORMAT, units_time(row->wait_ns).text,
               is_counted ? units_count(row->count).text : "-", is_counted ? longest : "-", line);

    if (row->kind == WAIT_KIND_BLOCKED &&
        print_percent(row->wait_ns, totals->kinds_ns[row->kind]) >= DETAIL_PERCENT)
        print_callers(&recording->stacks, row, out);
    print_holders(recording, row, out);
}

static void print_kind(const WaitTotals *totals, WaitKind kind, const ReportOptions *options,
                       FILE *out)
{
    static const char *const TITLES[WAIT_KIND_COUNT] = {
        [WAIT_KIND_BLOCKED] = "Blocked, with work to do",
        [WAIT_KIND_UNPLACED] = "Unplaced, with no stack or cause seen",
        [WAIT_KIND_IDLE] = "Idle, waiting for work or for others to finish",
    };
    size_t first = vec_partition_point(&totals->rows, row, row->kind < kind);
    size_t count = vec_partition_point(&totals->rows, row, row->kind <= kind) - first;
    if (!count)
        return;

    fprintf(out, "\n%s:\n", TITLES[kind]);
    print_line(out, ROW_FORMAT, "time", "count", "longest", "on what, where: threads");
    int64_t wanted = report_text_rows(options);
    size_t shown = report_limit(options, wanted, SCREENFUL, count);
    size_t printed = 0, run_queues = 0;
    for (size_t i = 0; i < count && printed < shown; i++) {
        const WaitRow *row = &totals->rows.items[first + i];
        if (wanted == REPORT_DEFAULT_COUNT && row->target.cause == WAIT_RUN_QUEUE &&
            ++run_queues > RUN_QUEUES_SHOWN)
            continue;
        print_row(totals, row, out);
        printed++;
    }
    print_rest(out, printed, count);
}

static void write_text(const WaitTotals *totals, const ReportOptions *options, FILE *out)
{
    if (!totals->rows.count) {
        print_line(out, "No waits%s.", options->pattern ? " match" : "");
        return;
    }
    g_autofree char *kinds = wait_row_totals_text(totals);
    print_line(out, "Total wait: %s (%s)", units_time(totals->total_ns).text, kinds);
    print_causes(totals, out);
    for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        print_kind(totals, kind, options, out);
}

/* --limit keeps the first rows of each kind, and the first threads and holders of each row. */
static json_t *limited_json(const WaitTotals *totals, const ReportOptions *options)
{
    size_t limit = report_limit(options, options->log_count, 0, SIZE_MAX);
    size_t counts[WAIT_KIND_COUNT] = {0};
    WaitTotals kept = *totals;
    memset(&kept.rows, 0, sizeof kept.rows);
    vec_each (row, &totals->rows) {
        WaitRow cut = *row;
        cut.threads.count = MIN(cut.threads.count, limit);
        cut.holders.count = MIN(cut.holders.count, limit);
        if (counts[row->kind]++ < limit)
            vec_push(&kept.rows, cut);
    }
    json_t *root = wait_row_totals_json(
        &kept, report_limit(options, options->row_count, SCREENFUL, kept.rows.count));
    vec_clear(&kept.rows);
    return root;
}

void report_waits(const Selection *selection, const ReportOptions *options, FILE *out)
{
    const StackTable *table = &selection->recording->stacks;
    g_autofree bool *has_stack =
        options->pattern ? stack_table_match(table, options->pattern) : NULL;
    g_auto(WaitTotals) totals = wait_totals_new(selection, has_stack);
    g_auto(Notes) notes = {0};
    notes_add_recording(&notes, selection, SUBJECT_WAIT);
    notes_add_all(&notes, &totals.notes);

    if (options->json) {
        json_t *root = limited_json(&totals, options);
        json_put(root, "warnings", json_notes(&notes));
        json_write(root, out);
    } else {
        write_text(&totals, options, out);
        print_notes(out, &notes);
    }
}
