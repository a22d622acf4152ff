#include "report/gc.h"

#include "report/site.h"
#include "report/zones.h"

#define LINE_STYLE (JSON_ENCODE_ANY | JSON_REAL_PRECISION(9))

static void put_known(json_t *object, const char *key, const GcFigures *figures, uint32_t knowledge,
                      int64_t value)
{
    json_put(object, key, json_integer_if(gc_figures_know(figures, knowledge), value));
}

static void put_percent(json_t *object, const char *key, const GcFigures *figures,
                        uint32_t knowledge, int64_t part_ns)
{
    bool is_known = gc_figures_know(figures, knowledge) && figures->end_ns > figures->start_ns;
    json_put(object, key, is_known ? json_real(gc_percent_of_span(figures, part_ns)) : json_null());
}

static void put_phases(json_t *object, const GcFigures *figures, const int64_t *phase_ns)
{
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        put_known(object, gc_counters_phase_key(phase), figures, 1u << phase, phase_ns[phase]);
}

static void put_text_if_any(json_t *object, const char *key, const char *text)
{
    json_put_text(object, key, *text ? text : NULL);
}

void gc_json_put_figures(json_t *object, const GcFigures *figures)
{
    const GcCounters *counters = &figures->counters;
    GcCounters within = gc_within_span(figures);
    json_put_text(object, "name", figures->collector->name);
    put_text_if_any(object, "version", figures->collector->version);
    json_put_integer(object, "pid", figures->process->pid);
    put_text_if_any(object, "note", figures->collector->note);
    json_put_integer(object, "duration_ns", figures->end_ns - figures->start_ns);

    put_known(object, "collections", figures, GC_KNOWS_COUNT, counters->collections);
    put_phases(object, figures, counters->phase_ns);
    put_known(object, "total_ns", figures, GC_KNOWS_TIME, counters->total_ns);
    put_percent(object, "total_percent", figures, GC_KNOWS_TIME, within.total_ns);
    put_known(object, "pause_ns", figures, GC_KNOWS_PAUSES, counters->pause_ns);
    put_percent(object, "pause_percent", figures, GC_KNOWS_PAUSES, within.pause_ns);

    bool has_pauses = figures->pauses.count > 0;
    json_put(object, "median_pause_ns", json_integer_if(has_pauses, figures->median_pause_ns));
    json_put(object, "p90_pause_ns", json_integer_if(has_pauses, figures->p90_pause_ns));
    json_put(object, "p99_pause_ns", json_integer_if(has_pauses, figures->p99_pause_ns));
    json_put(object, "max_pause_ns",
             json_integer_if(figures->knows_max_pause, figures->max_pause_ns));
    put_known(object, "heap_bytes", figures, GC_KNOWS_HEAP, figures->heap_bytes);
    put_known(object, "max_heap_bytes", figures, GC_KNOWS_HEAP, figures->max_heap_bytes);
    json_put(object, "includes_shutdown",
             gc_figures_know(figures, GC_KNOWS_EACH) ? json_boolean(figures->counts_shutdown)
                                                     : json_null());
    g_autofree char *line = gc_summary_line(figures);
    json_put_text(object, "summary", line);
}

json_t *gc_json_triggers(const GcFigures *figures, const GcSites *triggers, size_t count)
{
    if (!gc_figures_know(figures, GC_KNOWS_EACH))
        return json_null();
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(count, triggers->rows.count); i++) {
        const GcSite *trigger = &triggers->rows.items[i];
        json_t *row = json_push_object(rows);
        site_put(row, triggers->sites, trigger->id);
        json_put_integer(row, "collections", trigger->counters.collections);
        json_put_integer(row, "total_ns", trigger->counters.total_ns);
        put_known(row, "pause_ns", figures, GC_KNOWS_PAUSES, trigger->counters.pause_ns);
    }
    return rows;
}

json_t *gc_json_allocations(const GcFigures *figures, const GcSites *allocations, size_t count)
{
    if (!gc_figures_know(figures, GC_KNOWS_ALLOCATIONS))
        return json_null();
    json_t *rows = json_array();
    for (size_t i = 0; i < MIN(count, allocations->rows.count); i++) {
        const GcSite *site = &allocations->rows.items[i];
        json_t *row = json_push_object(rows);
        site_put(row, allocations->sites, site->id);
        json_put_estimate(row, "bytes", site->allocated.bytes);
        json_put_estimate(row, "objects", site->allocated.objects);
    }
    return rows;
}

/* A run may have a million events, so each is written as soon as it is made. */
typedef struct {
    const Selection *selection;
    const ReportOptions *options;
    Sites *triggers;
    Sites *allocators;
    FILE *out;
} Writer;

static json_t *event_json(const Writer *writer, int64_t time_ns, int64_t duration_ns, OriginId id,
                          bool is_shutdown)
{
    const Recording *recording = writer->selection->recording;
    Origin origin = recording_origin(recording, id);
    json_t *event = json_object();
    json_put_integer(event, "time_ns", time_ns);
    json_put_integer(event, "duration_ns", duration_ns);
    json_put(event, "shutdown", json_boolean(is_shutdown));
    json_put_integer(event, "tid", recording->threads.items[origin.thread].tid);
    site_put_place(event, sites_get(writer->triggers, sites_find(writer->triggers, origin.stack)));
    SymbolPath path = {0};
    stack_table_expand(&recording->stacks, origin.stack, &path);
    site_put_path(event, &path);
    vec_clear(&path);
    return event;
}

/* On one line. It takes over the reference. */
static void write_value(json_t *value, FILE *out)
{
    json_dumpf(value, out, LINE_STYLE);
    json_decref(value);
}

static void write_event(json_t *event, size_t index, FILE *out)
{
    fputs(index ? ",\n        " : "\n        ", out);
    write_value(event, out);
}

static size_t count_listed(const Writer *writer, size_t count)
{
    return report_limit(writer->options, writer->options->log_count, 0, count);
}

static void write_pauses(const Writer *writer, const GcFigures *figures)
{
    if (!gc_figures_know(figures, GC_KNOWS_EACH | GC_KNOWS_PAUSES)) {
        fputs("null", writer->out);
        return;
    }
    fputc('[', writer->out);
    for (size_t i = 0; i < count_listed(writer, figures->pauses.count); i++) {
        GcPause at = figures->pauses.items[i];
        write_event(event_json(writer, at.time_ns, at.duration_ns, at.origin, at.is_shutdown), i,
                    writer->out);
    }
    fputs("\n      ]", writer->out);
}

static void write_history(const Writer *writer, const GcFigures *figures)
{
    if (!gc_figures_know(figures, GC_KNOWS_EACH)) {
        fputs("null", writer->out);
        return;
    }
    fputc('[', writer->out);
    for (size_t i = 0; i < count_listed(writer, figures->collections.count); i++) {
        GcCollection at = figures->collections.items[i];
        json_t *event = event_json(writer, at.time_ns, at.duration_ns, at.origin, at.is_shutdown);
        put_phases(event, figures, at.phase_ns);
        put_known(event, "heap_bytes", figures, GC_KNOWS_HEAP, at.heap_bytes);
        write_event(event, i, writer->out);
    }
    fputs("\n      ]", writer->out);
}

static void put_pause_spread(json_t *object, const Writer *writer, const GcFigures *figures)
{
    if (!gc_figures_know(figures, GC_KNOWS_EACH | GC_KNOWS_PAUSES)) {
        json_put(object, "pause_histogram", json_null());
        json_put(object, "longest_pauses", json_null());
        return;
    }
    Durations durations = {0};
    Slowest longest = {0};
    vec_each (pause, &figures->pauses) {
        vec_push(&durations, pause->duration_ns);
        durations_offer(&longest, (Instance){pause->time_ns, pause->duration_ns, .subject = pause});
    }
    DurationRanks ranks = durations_rank(&durations);
    DurationBuckets buckets = durations_histogram(&durations, &ranks);
    json_put(object, "pause_histogram", zones_json_histogram(&buckets));
    vec_clear(&buckets);
    vec_clear(&durations);

    json_t *rows = json_put_array(object, "longest_pauses");
    for (size_t i = 0; i < longest.count; i++) {
        const GcPause *at = longest.items[i].subject;
        json_array_append_new(
            rows, event_json(writer, at->time_ns, at->duration_ns, at->origin, at->is_shutdown));
    }
}

static json_t *collector_json(const Writer *writer, const GcFigures *figures)
{
    size_t count = report_limit(writer->options, writer->options->row_count, 0, SIZE_MAX);
    json_t *object = json_object();
    gc_json_put_figures(object, figures);

    g_auto(GcSites) allocations =
        gc_sites_allocations(writer->selection, figures, writer->allocators);
    Estimate bytes = allocations.sum.allocated.bytes;
    put_known(object, "allocated_bytes", figures, GC_KNOWS_ALLOCATIONS, bytes.value);
    put_known(object, "allocated_bytes_error", figures, GC_KNOWS_ALLOCATIONS,
              estimate_error(bytes));
    json_put(object, "allocation_sites", gc_json_allocations(figures, &allocations, count));

    g_auto(GcSites) triggers = gc_sites_triggers(writer->selection, figures, writer->triggers);
    json_put(object, "triggers", gc_json_triggers(figures, &triggers, count));
    put_pause_spread(object, writer, figures);
    return object;
}

static void write_collector(const Writer *writer, const GcFigures *figures)
{
    FILE *out = writer->out;
    json_auto_t *object = collector_json(writer, figures);
    fputs("\n    {", out);
    const char *key;
    json_t *value;
    json_object_foreach (object, key, value) {
        fprintf(out, "\n      \"%s\": ", key);
        write_value(json_incref(value), out);
        fputc(',', out);
    }
    fputs("\n      \"pauses\": ", out);
    write_pauses(writer, figures);
    fputs(",\n      \"history\": ", out);
    write_history(writer, figures);
    fputs("\n    }", out);
}

void gc_json_write(const Selection *selection, const GcFiguresList *list, const Notes *notes,
                   const ReportOptions *options, FILE *out)
{
    g_autoptr(Sites) triggers = gc_sites_new_finder(&selection->recording->stacks);
    g_autoptr(Sites) allocators = gc_sites_new_finder(&selection->recording->stacks);
    Writer writer = {selection, options, triggers, allocators, out};

    json_auto_t *root = json_object();
    json_put(root, "warnings", json_notes(notes));
    json_write_open(root, "collectors", out);
    for (size_t i = 0; i < count_listed(&writer, list->count); i++) {
        if (i)
            fputc(',', out);
        write_collector(&writer, &list->items[i]);
    }
    json_write_close(out);
}
