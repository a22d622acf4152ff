/* How long the program's own zones and frames took, and what it plotted. */
#include "report/zones.h"

#include "model/zone_meter.h"
#include "report/print.h"
#include "report/wait_row.h"

#include <inttypes.h>

enum {
    SCREENFUL = 30, /* of each table */
    FRAMES_SHOWN = 3,
    NOTES_SHOWN = 6,
    NOTE_COLUMNS = 80,
    BAR_COLUMNS = 40,
};

#define ZONE_FORMAT "%11s %9s %9s %9s %9s %9s %9s %9s  %s%s"
#define FRAME_FORMAT "%11s %9s %9s %9s  %s"

ZoneNotes zones_notes_of(const Instance *instance)
{
    const ZoneTrack *track = instance->owner;
    ptrdiff_t zone = (const Zone *)instance->subject - track->zones.items;
    size_t first = vec_partition_point(&track->notes, note, note->zone < zone);
    size_t end = vec_partition_point(&track->notes, note, note->zone <= zone);
    return first < end ? (ZoneNotes){track->notes.items + first, end - first} : (ZoneNotes){0};
}

static UnitsText time_if(bool is_known, int64_t time_ns)
{
    return is_known ? units_time(time_ns) : (UnitsText){"-"};
}

/* With all the digits that --from needs to find it again. */
static UnitsText moment(int64_t time_ns)
{
    UnitsText out;
    g_snprintf(out.text, sizeof out.text, "%" PRId64 ".%06" PRId64 "s", time_ns / NS_PER_SECOND,
               time_ns % NS_PER_SECOND / NS_PER_US);
    return out;
}

static void print_zone(const ZoneTotals *totals, const ZoneRow *row, FILE *out)
{
    const DurationRanks *ranks = &row->ranks;
    g_autofree char *remark =
        row->unfinished_count
            ? g_strdup_printf(" (%s unfinished)", units_count(row->unfinished_count).text)
            : g_strdup("");
    print_line(out, ZONE_FORMAT, units_count(ranks->count).text, units_time(row->total_ns).text,
               units_time(row->self_ns).text, time_if(ranks->count, ranks->median_ns).text,
               time_if(ranks->count, ranks->p99_ns).text, time_if(ranks->count, ranks->max_ns).text,
               time_if(totals->knows_cpu, row->cpu_ns).text,
               time_if(totals->knows_waits, row->wait_ns).text, row->name, remark);
}

static void print_histogram(const DurationBuckets *buckets, FILE *out)
{
    int64_t most = 1;
    vec_each (bucket, buckets)
        most = MAX(most, bucket->count);
    print_line(out, "%11s %9s %11s", "from", "below", "count");
    vec_each (bucket, buckets) {
        g_autofree char *bar =
            g_strnfill((size_t)((bucket->count * BAR_COLUMNS + most - 1) / most), '#');
        print_line(out, "%11s %9s %11s  %s", units_time(bucket->from_ns).text,
                   units_time(bucket->to_ns).text, units_count(bucket->count).text, bar);
    }
}

static void print_instance(const Recording *recording, const Instance *instance, FILE *out)
{
    const ZoneTrack *track = instance->owner;
    const Zone *zone = instance->subject;
    g_autofree char *thread = wait_row_thread_text(recording, instance->thread);
    g_autoptr(GString) line = g_string_new(thread);
    if (track->fiber && *track->name)
        g_string_append_printf(line, ", fiber %s", track->name);
    else if (track->fiber)
        g_string_append_printf(line, ", fiber %u", track->fiber);
    if (zone->is_unfinished)
        g_string_append(line, ", unfinished");

    ZoneNotes notes = zones_notes_of(instance);
    for (size_t i = 0; i < MIN(notes.count, NOTES_SHOWN); i++) {
        g_string_append(line, i ? ", " : ": ");
        if (notes.items[i].text) {
            g_autofree char *text = print_shorten(notes.items[i].text, NOTE_COLUMNS);
            g_string_append_printf(line, "\"%s\"", text);
        } else {
            g_string_append_printf(line, "%" PRId64, notes.items[i].value);
        }
    }
    if (notes.count > NOTES_SHOWN)
        g_string_append_printf(line, " and %zu more", notes.count - NOTES_SHOWN);
    print_line(out, "%11s %13s  %s", units_time(instance->duration_ns).text,
               moment(instance->start_ns).text, line->str);
}

static void print_detail(const Recording *recording, const ZoneDetail *detail, FILE *out)
{
    if (detail->slowest.count) {
        fputs("\nDurations:\n", out);
        print_histogram(&detail->histogram, out);
        fputs("\nSlowest:\n", out);
        print_line(out, "%11s %13s  %s", "time", "began at", "thread: text and values");
    }
    for (size_t i = 0; i < detail->slowest.count; i++)
        print_instance(recording, &detail->slowest.items[i], out);
    fputs("\nSource:\n", out);
    vec_each (location, &detail->locations) {
        if (*location->file)
            print_line(out, "%11s  %s:%u", units_count(location->count).text, location->file,
                       location->line);
        else
            print_line(out, "%11s  (not given)", units_count(location->count).text);
    }
}

static void print_zones(const ZonesReport *report, const ReportOptions *options, FILE *out)
{
    const ZoneTotals *totals = &report->totals;
    print_line(out, ZONE_FORMAT, "count", "total", "self", "median", "p99", "max", "CPU", "wait",
               "zone", "");
    size_t shown = report_limit(options, options->row_count, SCREENFUL, totals->rows.count);
    for (size_t i = 0; i < shown; i++)
        print_zone(totals, &totals->rows.items[i], out);
    if (shown < totals->rows.count)
        print_omitted(out, totals->rows.count - shown, "more zone");
    if (totals->has_detail)
        print_detail(report->recording, &totals->detail, out);
    else
        print_line(out, "  one in detail: sonde zones --zone=NAME%s", options->arguments);
}

static void print_frames(const FrameRows *rows, const ReportOptions *options, FILE *out)
{
    fputs("\nFrames:\n", out);
    print_line(out, FRAME_FORMAT, "count", "median", "p99", "max", "series");
    size_t shown = report_limit(options, options->row_count, SCREENFUL, rows->count);
    for (size_t i = 0; i < shown; i++) {
        const FrameRow *row = &rows->items[i];
        print_line(out, FRAME_FORMAT, units_count(row->ranks.count).text,
                   units_time(row->ranks.median_ns).text, units_time(row->ranks.p99_ns).text,
                   units_time(row->ranks.max_ns).text, *row->name ? row->name : "(main)");
        g_autoptr(GString) line = g_string_new("slowest:");
        for (size_t j = 0; j < MIN(row->slowest.count, FRAMES_SHOWN); j++) {
            const Instance *frame = &row->slowest.items[j];
            g_string_append_printf(line, "%s %s at %s", j ? "," : "",
                                   units_time(frame->duration_ns).text,
                                   moment(frame->start_ns).text);
        }
        print_line(out, "%13s%s", "", line->str);
    }
    if (shown < rows->count)
        print_omitted(out, rows->count - shown, "more row");
}

static void print_plots(const PlotRows *rows, const ReportOptions *options, FILE *out)
{
    fputs("\nPlots:\n", out);
    print_line(out, "%11s %14s %14s %14s %14s  %s", "count", "min", "mean", "max", "last", "plot");
    size_t shown = report_limit(options, options->row_count, SCREENFUL, rows->count);
    for (size_t i = 0; i < shown; i++) {
        const PlotRow *row = &rows->items[i];
        print_line(out, "%11s %14.10g %14.6g %14.10g %14.10g  %s", units_count(row->count).text,
                   row->min, row->mean, row->max, row->last, row->name);
    }
    if (shown < rows->count)
        print_omitted(out, rows->count - shown, "more plot");
}

static void write_text(const ZonesReport *report, const ReportOptions *options, FILE *out)
{
    if (report->totals.rows.count)
        print_zones(report, options, out);
    else if (zone_table_has_zones(report->recording))
        print_line(out, "No zones %s.", options->pattern ? "match" : "in this selection");
    else
        fputs(
            "No zones. To time a scope, include <sonde.h>, put SONDE_ZONE(\"name\"); at its top,\n"
            "link with -lsonde, and start the program with `sonde record`.\n",
            out);
    if (report->frames.count)
        print_frames(&report->frames, options, out);
    if (report->plots.count)
        print_plots(&report->plots, options, out);
    print_notes(out, &report->notes);
}

static void note_sources(ZonesReport *report, const Selection *selection)
{
    if (!report->totals.rows.count)
        return;
    if (report->totals.knows_waits)
        notes_add_recording(&report->notes, selection, SUBJECT_WAIT);
    if (report->totals.knows_cpu && !zone_meter_is_exact(report->recording)) {
        notes_add_recording(&report->notes, selection, SUBJECT_CPU);
        notes_add(&report->notes, "context switches were not recorded, so a zone's %s from samples",
                  report->totals.knows_waits ? "CPU time and waits are estimated"
                                             : "CPU time is estimated");
    }
}

static void detail_first_zone(ZoneTotals *totals, const Selection *selection)
{
    Selection first = *selection;
    first.zone = totals->rows.items[0].name;
    g_auto(ZoneTotals) alone = zone_totals_new(&first, NULL);
    totals->has_detail = alone.has_detail;
    totals->detail = alone.detail;
    alone.detail = (ZoneDetail){0};
}

void report_zones(const Selection *selection, const ReportOptions *options, FILE *out)
{
    ZonesReport report = {selection->recording,
                          .totals = zone_totals_new(selection, options->pattern)};
    if (options->with_histogram && report.totals.rows.count && !report.totals.has_detail)
        detail_first_zone(&report.totals, selection);
    zone_walk_note(selection, &report.notes);
    note_sources(&report, selection);
    if (!selection->zone)
        report.frames = frame_times_new(selection, options->pattern);
    report.plots = plots_new(selection, options->pattern, &report.notes);

    if (options->json)
        json_write(zones_json(&report, options), out);
    else
        write_text(&report, options, out);
    zone_totals_clear(&report.totals);
    vec_clear(&report.frames);
    vec_clear(&report.plots);
    notes_clear(&report.notes);
}
