/* What each garbage collector cost, when it paused the program, and what made it run. */
#include "report/gc.h"

#include "report/site.h"

#include <inttypes.h>

enum {
    COLLECTORS_SHOWN = 3, /* in full */
    SITES_SHOWN = 5,
    CALLERS_SHOWN = 4,
    CALLERS_INDENT = 37,
    NAME_COLUMNS = 60,
    NOTE_COLUMNS = 90,
};

#define FIGURE_FORMAT "  %-16s %12s  %s"
#define UNKNOWN "-"

static UnitsText whole_number(bool is_known, int64_t value)
{
    UnitsText out = {"?"};
    if (is_known)
        g_snprintf(out.text, sizeof out.text, "%" PRId64, value);
    return out;
}

char *gc_summary_line(const GcFigures *figures)
{
    const GcCounters *sums = &figures->counters;
    return g_strdup_printf(
        "GC summary:%5s MB,%5s GC%5s ms, Pauses%5s ms <%5s ms",
        whole_number(gc_figures_know(figures, GC_KNOWS_HEAP), figures->max_heap_bytes / MIB).text,
        whole_number(gc_figures_know(figures, GC_KNOWS_COUNT), sums->collections).text,
        whole_number(gc_figures_know(figures, GC_KNOWS_TIME), sums->total_ns / NS_PER_MS).text,
        whole_number(gc_figures_know(figures, GC_KNOWS_PAUSES), sums->pause_ns / NS_PER_MS).text,
        whole_number(figures->knows_max_pause, figures->max_pause_ns / NS_PER_MS).text);
}

GcCounters gc_within_span(const GcFigures *figures)
{
    GcCounters sums = figures->in_span;
    vec_each (at, &figures->collections)
        sums.total_ns -= CLAMP(at->time_ns + at->duration_ns - figures->end_ns, 0, sums.total_ns);
    vec_each (at, &figures->pauses)
        sums.pause_ns -= CLAMP(at->time_ns + at->duration_ns - figures->end_ns, 0, sums.pause_ns);
    /* A runtime reads the clock a little before and after we do. */
    sums.total_ns = MIN(sums.total_ns, figures->end_ns - figures->start_ns);
    sums.pause_ns = MIN(sums.pause_ns, figures->end_ns - figures->start_ns);
    return sums;
}

double gc_percent_of_span(const GcFigures *figures, int64_t part_ns)
{
    return print_percent(part_ns, figures->end_ns - figures->start_ns);
}

void gc_print_note(const char *note, FILE *out)
{
    const char *label = "note:";
    for (const char *rest = note; *rest; label = "") {
        const char *space = strnlen(rest, NOTE_COLUMNS + 1) > NOTE_COLUMNS
                                ? memrchr(rest, ' ', NOTE_COLUMNS)
                                : NULL;
        size_t length = space ? (size_t)(space - rest) : strlen(rest);
        print_line(out, "  %5s %.*s", label, (int)length, rest);
        rest += space ? length + 1 : length;
    }
}

static void print_figure_row(const char *name, bool is_known, UnitsText value, const char *remark,
                             FILE *out)
{
    print_line(out, FIGURE_FORMAT, name, is_known ? value.text : "not measured",
               is_known ? remark : "");
}

static void print_share(const char *name, const GcFigures *figures, uint32_t knowledge,
                        int64_t sum_ns, int64_t in_span_ns, FILE *out)
{
    g_autoptr(GString) share = g_string_new(NULL);
    if (in_span_ns != sum_ns)
        g_string_printf(share, "%s of it in this %s: ", units_time(in_span_ns).text,
                        figures->in_span.collections < figures->counters.collections ? "trace"
                                                                                     : "range");
    g_string_append_printf(share, "%.1f%% of %s", gc_percent_of_span(figures, in_span_ns),
                           units_time(figures->end_ns - figures->start_ns).text);
    print_figure_row(name, gc_figures_know(figures, knowledge), units_time(sum_ns),
                     figures->end_ns > figures->start_ns ? share->str : "", out);
}

static char *shutdown_remark(const GcFigures *figures)
{
    if (!figures->shutdown)
        return g_strdup("");
    return g_strdup_printf(figures->counts_shutdown
                               ? "with the one at shutdown (%s), which all these figures include"
                               : "and one at shutdown (%s), which the runtime's figures leave out",
                           units_time(figures->shutdown->duration_ns).text);
}

static void print_figures(const GcFigures *figures, FILE *out)
{
    static const char *const PHASES[PHASE_COUNT] = {"preparation", "marking", "sweeping",
                                                    "page recovery"};
    const GcCounters *sums = &figures->counters;
    g_autofree char *shutdown = shutdown_remark(figures);
    print_figure_row("collections", gc_figures_know(figures, GC_KNOWS_COUNT),
                     units_count(sums->collections), shutdown, out);
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        print_figure_row(PHASES[phase], gc_figures_know(figures, 1u << phase),
                         units_time(sums->phase_ns[phase]), "", out);
    GcCounters within = gc_within_span(figures);
    print_share("total GC time", figures, GC_KNOWS_TIME, sums->total_ns, within.total_ns, out);
    print_share("total pause", figures, GC_KNOWS_PAUSES, sums->pause_ns, within.pause_ns, out);

    g_autofree char *spread = g_strdup_printf(
        "median %s, p90 %s, p99 %s", units_time(figures->median_pause_ns).text,
        units_time(figures->p90_pause_ns).text, units_time(figures->p99_pause_ns).text);
    print_figure_row("longest pause", figures->knows_max_pause, units_time(figures->max_pause_ns),
                     figures->pauses.count > 1 ? spread : "", out);
    print_figure_row("peak heap", gc_figures_know(figures, GC_KNOWS_HEAP),
                     units_size(figures->max_heap_bytes), "", out);
}

/* Without recursion, and as far as main: what calls that is the same for every site. */
static void print_callers(const GcSites *sites, const GcSite *row, FILE *out)
{
    SymbolPath path = {0};
    sites_example(sites->sites, row->id, &path);
    size_t end = MIN(path.count, 1);
    while (end < path.count && !g_str_equal(path.items[end - 1]->function, "main") &&
           !g_str_equal(path.items[end - 1]->function, "D main"))
        end++;

    g_autoptr(GString) line = g_string_new("called from");
    size_t shown = 0;
    for (size_t i = 1; i < end && shown <= CALLERS_SHOWN; i++) {
        if (path.items[i]->function == path.items[i - 1]->function)
            continue;
        g_autofree char *name = print_shorten(path.items[i]->function, NAME_COLUMNS);
        g_string_append_printf(line, "%s %s", shown ? " <" : "",
                               shown < CALLERS_SHOWN ? name : "…");
        shown++;
    }
    if (shown)
        print_line(out, "%*s%s", CALLERS_INDENT, "", line->str);
    vec_clear(&path);
}

static void print_triggers(const Selection *selection, const GcFigures *figures,
                           const ReportOptions *options, FILE *out)
{
    g_autoptr(Sites) sites = gc_sites_new_finder(&selection->recording->stacks);
    g_auto(GcSites) triggers = gc_sites_triggers(selection, figures, sites);
    if (!triggers.rows.count)
        return;
    fputs("\nWhat set collections off:\n", out);
    print_line(out, "%13s %9s %9s  %s", "collections", "GC time", "paused", "site");
    size_t shown =
        report_limit(options, report_text_rows(options), SITES_SHOWN, triggers.rows.count);
    for (size_t i = 0; i < shown; i++) {
        const GcSite *row = &triggers.rows.items[i];
        g_autofree char *name = site_text(row->site);
        bool knows_pauses = gc_figures_know(figures, GC_KNOWS_PAUSES);
        print_line(out, "%13s %9s %9s  %s", units_count(row->counters.collections).text,
                   units_time(row->counters.total_ns).text,
                   knows_pauses ? units_time(row->counters.pause_ns).text : UNKNOWN, name);
        print_callers(&triggers, row, out);
    }
    print_rest(out, shown, triggers.rows.count);
}

static void print_allocations(const Selection *selection, const GcFigures *figures,
                              const ReportOptions *options, FILE *out)
{
    g_autoptr(Sites) sites = gc_sites_new_finder(&selection->recording->stacks);
    g_auto(GcSites) allocations = gc_sites_allocations(selection, figures, sites);
    if (!allocations.rows.count)
        return;
    Estimate whole = allocations.sum.allocated.bytes;
    fprintf(out, "\nWhat allocated its %s:\n", print_figure(units_size, whole).text);
    size_t shown =
        report_limit(options, report_text_rows(options), SITES_SHOWN, allocations.rows.count);
    for (size_t i = 0; i < shown; i++) {
        const GcSite *row = &allocations.rows.items[i];
        Estimate part = row->allocated.bytes;
        g_autofree char *name = site_text(row->site);
        print_line(out, "  %5.1f%% %10s %s %s", print_percent(part.value, whole.value),
                   units_size(part.value).text,
                   estimate_error(whole) ? print_error_column(units_size, part).text : "", name);
    }
    print_rest(out, shown, allocations.rows.count);
    print_line(out, "  more: sonde top --cum --sample_index=gc_alloc_space%s", options->arguments);
}

static void print_collector(const Selection *selection, const GcFigures *figures,
                            const ReportOptions *options, FILE *out)
{
    const Collector *collector = figures->collector;
    g_autofree char *command = print_shorten(figures->process->command, NAME_COLUMNS);
    bool has_version = *collector->version;
    print_line(out, "%s%s%s%s in process %u: %s", collector->name, has_version ? " (" : "",
               collector->version, has_version ? ")" : "", figures->process->pid, command);
    print_figures(figures, out);
    g_autofree char *line = gc_summary_line(figures);
    print_line(out, "%s", line);
    gc_print_note(collector->note, out);

    if (figures->pauses.count) {
        fputc('\n', out);
        gc_chart_print(selection, figures, out);
    }
    print_triggers(selection, figures, options, out);
    print_allocations(selection, figures, options, out);
}

static void print_others(const GcFiguresList *list, size_t first, const ReportOptions *options,
                         FILE *out)
{
    fputs("\nOther collectors, which --pid shows in full:\n", out);
    size_t count = list->count - first;
    size_t shown =
        report_limit(options, report_text_rows(options), 2 * (int64_t)SITES_SHOWN, count);
    for (size_t i = 0; i < shown; i++) {
        const GcFigures *figures = &list->items[first + i];
        g_autofree char *line = gc_summary_line(figures);
        print_line(out, "%9u %-10s %s", figures->process->pid, figures->collector->name, line);
    }
    print_rest(out, shown, count);
}

static void print_absence(const Recording *recording, FILE *out)
{
    if (collector_table_all(recording).count) {
        print_line(out, "No garbage collector ran in the selected range and processes.");
        return;
    }
    print_line(out, "No garbage collector was seen.");
    print_line(out,
               "Sonde finds D's druntime and Boehm's collector in the programs that it starts.");
    print_line(out, "Any other can tell of itself through sonde_gc_register() in <sonde.h>.");
}

void report_gc(const Selection *selection, const ReportOptions *options, FILE *out)
{
    g_auto(GcFiguresList) list = gc_figures_new(selection);
    g_auto(Notes) notes = {0};
    gc_figures_add_notes(&list, selection, &notes);
    if (options->json) {
        gc_json_write(selection, &list, &notes, options, out);
        return;
    }

    if (!list.count)
        print_absence(selection->recording, out);
    /* With one process selected, there is no other way to see them. */
    size_t shown = MIN(list.count, COLLECTORS_SHOWN);
    while (shown < list.count && list.items[shown].process == list.items->process)
        shown++;
    for (size_t i = 0; i < shown; i++) {
        if (i)
            fputs("\n\n", out);
        print_collector(selection, &list.items[i], options, out);
    }
    if (shown < list.count)
        print_others(&list, shown, options, out);
    print_notes(out, &notes);
}
