#include "report/summary_parts.h"

#include "model/label_shares.h"
#include "report/site.h"

enum {
    SITES_SHOWN = 3,
    SMALL_PROCESS_BYTES = 16 * MIB, /* a leak is weighed against at least this much */
    /* From how many heap intervals a leak is mostly found, and from how many nearly always. */
    LIKELY_LEAK_INTERVALS = 16,
    SURE_LEAK_INTERVALS = 32,
};

void summary_heap_gather(HeapSummary *heap, const Selection *selection, Notes *notes)
{
    if (!selection_require(selection, SUBJECT_HEAP, &heap->absence))
        return;
    heap->settings = &selection->recording->settings;
    heap->sites = sites_new(&selection->recording->stacks);
    heap->allocated =
        site_totals_new(selection, &(SiteQuery){blocks_allocated, .only_sums = true}, heap->sites);
    heap->allocated_sum = site_totals_sum(&heap->allocated);
    heap->allocated.count = MIN(heap->allocated.count, SITES_SHOWN);
    heap->peak_bytes = blocks_weigh(selection, blocks_at_peak).bytes;

    heap->leak_sites = sites_new(&selection->recording->stacks);
    heap->findings = leaks_find(selection, heap->leak_sites);
    vec_each (finding, &heap->findings) {
        estimate_add(&heap->inuse_bytes, finding->live.bytes);
        heap->leak_count += finding->verdict == VERDICT_LEAK;
        if (finding->verdict == VERDICT_LEAK)
            estimate_add(&heap->leaked_bytes, finding->live.bytes);
        heap->unclear_count += finding->verdict == VERDICT_UNCLEAR && finding->spread > 1;
    }
    label_shares_note_blocks(selection, blocks_allocated, "alloc_space", notes);
}

json_t *summary_heap_json(const HeapSummary *heap)
{
    if (heap->absence)
        return json_null();
    json_t *json = json_object();
    json_put_estimate(json, "alloc_bytes", heap->allocated_sum.bytes);
    json_put_estimate(json, "alloc_objects", heap->allocated_sum.objects);
    json_put_estimate(json, "peak_bytes", heap->peak_bytes);
    json_put_estimate(json, "inuse_bytes", heap->inuse_bytes);
    /* Under the names that other reports use, too. */
    json_put_estimate(json, "allocated_bytes", heap->allocated_sum.bytes);
    json_put_estimate(json, "allocated_objects", heap->allocated_sum.objects);
    json_put_estimate(json, "live_bytes", heap->inuse_bytes);
    json_t *sites = json_put_array(json, "sites");
    vec_each (total, &heap->allocated) {
        json_t *row = json_push_object(sites);
        site_put(row, heap->sites, total->id);
        json_put_estimate(row, "bytes", total->all.bytes);
    }
    return json;
}

json_t *summary_heap_leaks_json(const HeapSummary *heap)
{
    if (heap->absence)
        return json_null();
    json_t *json = json_array();
    for (size_t i = 0; i < heap->leak_count; i++) {
        const Finding *finding = &heap->findings.items[i];
        json_t *row = json_push_object(json);
        site_put(row, heap->leak_sites, finding->id);
        json_put_estimate(row, "live_bytes", finding->live.bytes);
        json_put_integer(row, "bytes_per_second", finding->bytes_per_second);
    }
    return json;
}

bool summary_heap_advise(const TraceSettings *settings, int64_t leak_bytes, Topic *topic)
{
    uint64_t needed_bytes = (uint64_t)leak_bytes / SURE_LEAK_INTERVALS;
    if (settings->heap_mode != HEAP_MODE_SAMPLED || settings->heap_interval_bytes <= needed_bytes)
        return false;
    uint64_t kib = 1;
    while (4 * kib * KIB <= needed_bytes)
        kib *= 2;
    topic->remedy =
        topic_format(topic, "sonde record --heap-interval=%" G_GUINT64_FORMAT "KiB …", kib);
    return true;
}

/* If the program freed its heap on the way out, the leak shows in a range that ends before. */
static void point_before_exit(const RssGrowth *growth, Topic *topic)
{
    topic_conclude(
        topic, SEVERITY_NORMAL,
        "none is left at the end, but the live heap grew until it was freed: see Growth");
    topic_add_evidence(topic, (TopicEvidence){"leaks", "to",
                                              topic_format(topic, "%" G_GINT64_FORMAT "ms",
                                                           growth->to.time_ns / NS_PER_MS)});
}

static void conclude_no_leak(const HeapSummary *heap, const GrowthSummary *summary, Topic *topic)
{
    const TraceSettings *settings = heap->settings;
    const RssGrowth *growth = &summary->growth;
    const RssCause *cause = &summary->cause;
    bool is_suspect = growth->lasts && rss_cause_may_be_blocks(cause) && !cause->is_bounded;
    /* Large blocks are known closely, whatever the interval. */
    bool is_known =
        cause->site && estimate_error(cause->site_bytes) < cause->site_bytes.value / 100;
    bool was_live =
        is_suspect && growth->rise == RISE_ONGOING && rss_cause_is(cause, LEDGER_HEAP_LIVE);
    if (was_live && heap->inuse_bytes.value < rss_growth_bytes(growth) / 4)
        point_before_exit(growth, topic);
    else if (is_suspect && !is_known &&
             summary_heap_advise(settings, rss_growth_bytes(growth), topic))
        topic_conclude(
            topic, SEVERITY_NORMAL,
            "none found, but the samples are too few to rule one out behind the %s of growth",
            units_size(rss_growth_bytes(growth)).text);
    else if (was_live)
        topic_conclude(
            topic, SEVERITY_NORMAL,
            "none found by the number of blocks, but the live heap keeps growing: see Growth");
    else if (heap->unclear_count)
        topic_conclude(topic, SEVERITY_NORMAL, "none found, but too few blocks to judge %s",
                       print_plural((int64_t)heap->unclear_count, "site").text);
    else if (settings->heap_mode == HEAP_MODE_SAMPLED)
        topic_conclude(topic, SEVERITY_NORMAL, "none found; sampling hides one under about %s",
                       units_size((int64_t)MIN(settings->heap_interval_bytes,
                                               INT64_MAX / LIKELY_LEAK_INTERVALS) *
                                  LIKELY_LEAK_INTERVALS)
                           .text);
    else
        topic_conclude(topic, SEVERITY_NORMAL, "none found");
}

static void describe_leaks(const HeapSummary *heap, int64_t rss_bytes, const GrowthSummary *growth,
                           Topics *topics)
{
    Topic *topic = topics_add(topics, "leaks", "Leaks");
    if (heap->leak_count)
        topic_conclude(topic, SEVERITY_PROBLEM,
                       "%s growing steadily, as a leak or a filling cache does",
                       print_plural((int64_t)heap->leak_count, "site").text);
    else
        conclude_no_leak(heap, growth, topic);
    int64_t whole_bytes = MAX(MAX(heap->inuse_bytes.value, rss_bytes), SMALL_PROCESS_BYTES);
    topic->weight = (double)heap->leaked_bytes.value / (double)whole_bytes;

    for (size_t i = 0; i < MIN(heap->leak_count, SITES_SHOWN); i++) {
        const Finding *finding = &heap->findings.items[i];
        g_autofree char *name = site_text(finding->site);
        g_autofree char *shortened = print_shorten(name, SUMMARY_NAME_COLUMNS);
        g_autofree char *rate = g_strconcat(units_size(finding->bytes_per_second).text, "/s", NULL);
        TopicLine *line = topic_add_line(topic, TOPIC_LINE_FIGURE, rate, "%s holds %s", shortened,
                                         print_figure(units_size, finding->live.bytes).text);
        line->function = finding->site->function;
        topic_add_named_caller(topic, heap->leak_sites, finding->id);
    }
    if (!topic->evidence.count)
        topic_add_evidence(topic, (TopicEvidence){.verb = "leaks"});
}

void summary_heap_describe(const HeapSummary *heap, int64_t rss_bytes, const GrowthSummary *growth,
                           Topics *topics)
{
    Topic *topic = topics_add(topics, "heap", "Heap");
    const TraceSettings *settings = heap->settings;
    if (heap->absence) {
        topic_conclude(topic, SEVERITY_UNMEASURED, "%s", heap->absence->message);
        return;
    }
    if (settings->heap_mode == HEAP_MODE_SAMPLED && !heap->allocated.count &&
        !heap->peak_bytes.value) {
        topic_conclude(topic, SEVERITY_UNMEASURED,
                       "malloc was asked for too little for a sample, which is taken every %s",
                       units_size((int64_t)settings->heap_interval_bytes).text);
        topic->remedy = "sonde record --heap=exact …";
        return;
    }

    topic_conclude(topic, SEVERITY_NORMAL, "%s allocated, %s at the peak, %s in use at the end",
                   print_figure(units_size, heap->allocated_sum.bytes).text,
                   print_figure(units_size, heap->peak_bytes).text,
                   print_figure(units_size, heap->inuse_bytes).text);
    vec_each (total, &heap->allocated)
        topic_add_site(topic, total->all.bytes, heap->allocated_sum.bytes, total->site);
    topic_add_evidence(topic, (TopicEvidence){.verb = "allocs"});
    topic_add_evidence(topic, (TopicEvidence){"top", "sample_index", "peak_space"});
    describe_leaks(heap, rss_bytes, growth, topics);
}

void summary_heap_clear(HeapSummary *heap)
{
    g_clear_error(&heap->absence);
    g_clear_pointer(&heap->sites, sites_free);
    site_totals_clear(&heap->allocated);
    g_clear_pointer(&heap->leak_sites, sites_free);
    findings_clear(&heap->findings);
}
