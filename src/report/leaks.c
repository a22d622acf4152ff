/* The sites that keep growing, and why the others are not suspects. */
#include "report/report.h"

#include "model/label_shares.h"
#include "model/leaks.h"
#include "model/site_history.h"
#include "report/print.h"
#include "report/site.h"

enum {
    SCREENFUL = 15,
    CALLERS_SHOWN = 12,
    LEAST_FREED_BYTES = 8 * MIB,
};

typedef struct {
    const Selection *selection;
    Sites *sites;
    Findings findings;
    size_t leak_count; /* they come first */
    Estimate live_bytes;
    Notes notes;
} Leaks;

/* `rows` are the JSON of the first findings. */
static void put_histories(const Leaks *leaks, json_t *rows, size_t step_count)
{
    size_t count = json_array_size(rows);
    g_auto(Arena) scratch = {0};
    SiteId *ids = arena_new(&scratch, SiteId, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = leaks->findings.items[i].id;
    g_autofree int64_t *levels =
        site_history_new(leaks->selection, leaks->sites, ids, count, step_count);
    for (size_t i = 0; i < count; i++) {
        json_t *history = json_put_array(json_array_get(rows, i), "history_bytes");
        for (size_t step = 0; step < step_count; step++)
            json_array_append_new(history, json_integer(levels[i * step_count + step]));
    }
}

static void write_json(const Leaks *leaks, const ReportOptions *options, FILE *out)
{
    json_t *root = json_object();
    json_put_estimate(root, "live_bytes", leaks->live_bytes);
    json_t *sites = json_put_array(root, "sites");
    size_t shown = report_limit(options, options->row_count, SCREENFUL, leaks->findings.count);
    for (size_t i = 0; i < shown; i++) {
        const Finding *finding = &leaks->findings.items[i];
        bool has_ages = finding->live_count > 0;
        json_t *row = json_push_object(sites);
        site_put(row, leaks->sites, finding->id);
        json_put_text(row, "verdict", leaks_verdict_name(finding->verdict));
        json_put_estimate(row, "live_bytes", finding->live.bytes);
        json_put_estimate(row, "live_objects", finding->live.objects);
        json_put_integer(row, "live_samples", finding->live_count);
        json_put_integer(row, "bytes_per_second", finding->bytes_per_second);
        json_put(row, "oldest_age_ns", json_integer_if(has_ages, finding->oldest_age_ns));
        json_put(row, "mean_age_ns", json_integer_if(has_ages, finding->mean_age_ns));
        json_put(row, "newest_age_ns", json_integer_if(has_ages, finding->newest_age_ns));
    }
    if (options->point_count)
        put_histories(leaks, sites, (size_t)options->point_count);
    json_put(root, "warnings", json_notes(&leaks->notes));
    json_write(root, out);
}

static void print_leak(const Leaks *leaks, size_t rank, FILE *out)
{
    const Finding *finding = &leaks->findings.items[rank];
    g_autofree char *name = site_text(finding->site);
    fputc('\n', out);
    print_line(out, "%2zu. %s grows by %s/s", rank + 1, name,
               units_size(finding->bytes_per_second).text);
    print_line(out, "    %s live in %s objects, from %s to %s old",
               print_figure(units_size, finding->live.bytes).text,
               print_figure(units_count, finding->live.objects).text,
               units_time(finding->newest_age_ns).text, units_time(finding->oldest_age_ns).text);

    SymbolPath path = {0};
    sites_example(leaks->sites, finding->id, &path);
    if (path.count > 1)
        print_line(out, "    called from");
    site_print_path(out, &path, 1, CALLERS_SHOWN);
    vec_clear(&path);
}

static int compare_live_bytes(const void *left, const void *right)
{
    const Finding *a = left, *b = right;
    int order = COMPARE(b->live.bytes.value, a->live.bytes.value);
    return order ? order : sites_compare(a->site, b->site);
}

/* By size: the reader wants to know where the rest of the memory is. */
static void print_others(const Leaks *leaks, const ReportOptions *options, FILE *out)
{
    g_auto(Findings) others = {0};
    vec_each (finding, &leaks->findings) {
        if (finding->verdict != VERDICT_LEAK && finding->live_count)
            vec_push(&others, *finding);
    }
    if (!others.count)
        return;
    vec_sort(&others, compare_live_bytes);

    fprintf(out, "\n%s that hold memory:\n", leaks->leak_count ? "Other sites" : "Sites");
    print_line(out, "  %-8s %10s %*s %9s  %s", "verdict", "live", PRINT_ERROR_COLUMNS, "",
               "mean age", "site");
    size_t shown = report_limit(options, report_text_rows(options), SCREENFUL, others.count);
    bool has_unclear = false;
    for (size_t i = 0; i < shown; i++) {
        const Finding *finding = &others.items[i];
        g_autofree char *name = site_text(finding->site);
        print_line(out, "  %-8s %10s %s %9s  %s", leaks_verdict_name(finding->verdict),
                   units_size(finding->live.bytes.value).text,
                   print_error_column(units_size, finding->live.bytes).text,
                   units_time(finding->mean_age_ns).text, name);
        has_unclear |= finding->verdict == VERDICT_UNCLEAR;
    }
    print_rest(out, shown, others.count);

    bool is_sampled = leaks->selection->recording->settings.heap_mode == HEAP_MODE_SAMPLED;
    if (has_unclear)
        fprintf(out, "\n`unclear` means too few blocks to show a trend: record for longer%s.\n",
                is_sampled ? ", or with a smaller --heap-interval" : "");
}

static void print_if_freed(const Leaks *leaks, FILE *out)
{
    Estimate peak_bytes = blocks_weigh(leaks->selection, blocks_at_peak).bytes;
    if (peak_bytes.value >= LEAST_FREED_BYTES && peak_bytes.value / 4 > leaks->live_bytes.value)
        print_line(out,
                   "The heap was %s at its peak. If that was freed only on the way out, end the "
                   "range before, with --to.",
                   print_figure(units_size, peak_bytes).text);
}

static void write_text(const Leaks *leaks, const ReportOptions *options, FILE *out)
{
    FigureText live = print_figure(units_size, leaks->live_bytes);
    if (leaks->leak_count) {
        print_line(out, "%s, out of %s in use:",
                   print_plural((int64_t)leaks->leak_count, "likely leak").text, live.text);
    } else {
        print_line(out, "No leak found: no site grows steadily. %s in use.", live.text);
        print_if_freed(leaks, out);
    }

    size_t shown = report_limit(options, report_text_rows(options), SCREENFUL, leaks->leak_count);
    for (size_t i = 0; i < shown; i++)
        print_leak(leaks, i, out);
    if (shown < leaks->leak_count)
        print_line(out, "(%zu more; --nodecount=0 shows all)", leaks->leak_count - shown);
    print_others(leaks, options, out);
    print_notes(out, &leaks->notes);
}

/* Keeps the first sites of each verdict. */
static void limit_findings(Findings *findings, size_t limit)
{
    size_t counts[VERDICT_CHURN + 1] = {0}, kept = 0;
    vec_each (finding, findings) {
        if (counts[finding->verdict]++ < limit)
            findings->items[kept++] = *finding;
    }
    findings->count = kept;
}

void report_leaks(const Selection *selection, const ReportOptions *options, FILE *out)
{
    g_autoptr(Sites) sites = sites_new(&selection->recording->stacks);
    Leaks leaks = {selection, sites, .findings = leaks_find(selection, sites)};
    vec_each (finding, &leaks.findings) {
        leaks.leak_count += finding->verdict == VERDICT_LEAK;
        estimate_add(&leaks.live_bytes, finding->live.bytes);
    }
    notes_add_recording(&leaks.notes, selection, SUBJECT_HEAP);
    label_shares_note_blocks(selection, blocks_in_use, "inuse_space", &leaks.notes);

    if (options->json)
        limit_findings(&leaks.findings, report_limit(options, options->log_count, 0, SIZE_MAX));
    (options->json ? write_json : write_text)(&leaks, options, out);
    findings_clear(&leaks.findings);
    notes_clear(&leaks.notes);
}
