/* The verdict on the garbage collector that took the most time. */
#include "report/summary_parts.h"

#include "report/gc.h"

enum {
    SITES_SHOWN = 3,
    LEAST_SITE_PERCENT = 10,
    NOTABLE_PERCENT = 5, /* of the time */
    HEAVY_PERCENT = 25,
    LONG_PAUSE_NS = 50 * NS_PER_MS, /* which a person notices */
};

void summary_gc_gather(GcSummary *gc, const Selection *selection)
{
    gc->collectors = gc_figures_new(selection);
    if (!gc->collectors.count)
        return;
    gc->sites = gc_sites_new_finder(&selection->recording->stacks);
    gc->allocations = gc_sites_allocations(selection, gc->collectors.items, gc->sites);
}

typedef struct {
    Severity severity;
    const char *text;
} GcVerdict;

static GcVerdict judge(const GcFigures *figures)
{
    bool knows_time = gc_figures_know(figures, GC_KNOWS_TIME);
    if (gc_figures_know(figures, GC_KNOWS_COUNT) && !figures->in_span.collections)
        return (GcVerdict){SEVERITY_NORMAL, "made no collection"};
    if (!knows_time && !gc_figures_know(figures, GC_KNOWS_PAUSES))
        return (GcVerdict){SEVERITY_UNMEASURED, "ran, but its cost was not measured"};

    GcCounters sums = gc_within_span(figures);
    double percent = gc_percent_of_span(figures, knows_time ? sums.total_ns : sums.pause_ns);
    if (percent > 50)
        return (GcVerdict){SEVERITY_PROBLEM, "took most of the time"};
    if (percent >= HEAVY_PERCENT)
        return (GcVerdict){SEVERITY_PROBLEM, "took much of the time"};
    if (figures->knows_max_pause && figures->max_pause_ns >= LONG_PAUSE_NS)
        return (GcVerdict){SEVERITY_NOTABLE, "paused the program for long"};
    if (percent >= NOTABLE_PERCENT)
        return (GcVerdict){SEVERITY_NOTABLE, "took some of the time"};
    return (GcVerdict){SEVERITY_NORMAL, "took little time"};
}

json_t *summary_gc_json(const GcSummary *gc)
{
    if (!gc->collectors.count)
        return json_null();
    const GcFigures *figures = gc->collectors.items;
    json_t *json = json_object();
    json_put_text(json, "verdict", judge(figures).text);
    gc_json_put_figures(json, figures);
    json_put(json, "allocation_sites", gc_json_allocations(figures, &gc->allocations, SITES_SHOWN));
    json_put_integer(json, "other_collectors", (int64_t)gc->collectors.count - 1);
    return json;
}

static void describe_cost(const GcSummary *gc, Topic *topic)
{
    const GcFigures *figures = gc->collectors.items;
    GcCounters sums = gc_within_span(figures);
    g_autoptr(GString) line = g_string_new(figures->collector->name);
    if (gc->collectors.count > 1)
        g_string_append_printf(line, " in process %u", figures->process->pid);
    GcVerdict verdict = judge(figures);
    g_string_append_printf(line, " %s", verdict.text);
    if (gc_figures_know(figures, GC_KNOWS_TIME) && sums.total_ns)
        g_string_append_printf(line, ": %s (%.1f%%)", units_time(sums.total_ns).text,
                               gc_percent_of_span(figures, sums.total_ns));
    if (gc_figures_know(figures, GC_KNOWS_COUNT) && sums.collections)
        g_string_append_printf(line, " in %s", print_plural(sums.collections, "collection").text);
    if (gc_figures_know(figures, GC_KNOWS_HEAP))
        g_string_append_printf(line, "; peak heap %s", units_size(figures->max_heap_bytes).text);
    topic_conclude(topic, verdict.severity, "%s", line->str);
    topic->weight = gc_percent_of_span(figures, MAX(sums.total_ns, sums.pause_ns)) / 100;

    if (!gc_figures_know(figures, GC_KNOWS_PAUSES) || !sums.pause_ns)
        return;
    topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                   "the program was paused for %.1f%% of the time%s%s",
                   gc_percent_of_span(figures, sums.pause_ns),
                   figures->knows_max_pause ? "; the longest pause was " : "",
                   figures->knows_max_pause ? units_time(figures->max_pause_ns).text : "");
}

static void describe_allocations(const GcSites *allocations, Topic *topic)
{
    if (!allocations->rows.count)
        return;
    Estimate whole = allocations->sum.allocated.bytes;
    topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                   "%s was allocated from it, above all by:", print_figure(units_size, whole).text);
    for (size_t i = 0; i < MIN(allocations->rows.count, SITES_SHOWN); i++) {
        const GcSite *row = &allocations->rows.items[i];
        if (i && print_percent(row->allocated.bytes.value, whole.value) < LEAST_SITE_PERCENT)
            break;
        topic_add_site(topic, row->allocated.bytes, whole, row->site);
    }
}

void summary_gc_describe(const GcSummary *gc, Topics *topics)
{
    if (!gc->collectors.count)
        return;
    Topic *topic = topics_add(topics, "gc", "GC");
    describe_cost(gc, topic);
    describe_allocations(&gc->allocations, topic);
    const char *note = gc->collectors.items->collector->note;
    if (*note)
        topic_add_line(topic, TOPIC_LINE_NOTE, NULL, "%s", note);
    if (gc->collectors.count > 1)
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL, "%s took less",
                       print_plural((int64_t)gc->collectors.count - 1, "other collector").text);
    topic_add_evidence(topic, (TopicEvidence){.verb = "gc"});
}

void summary_gc_clear(GcSummary *gc)
{
    gc_sites_clear(&gc->allocations);
    g_clear_pointer(&gc->sites, sites_free);
    gc_figures_clear(&gc->collectors);
}
