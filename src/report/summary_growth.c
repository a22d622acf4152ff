/* The verdict on RSS that has grown, in the process where that matters most. */
#include "report/summary_parts.h"

#include "report/ledger.h"
#include "report/site.h"

enum {
    /* A leak of less than this share of the gain is not its explanation. */
    SLIGHT_LEAK_PERCENT = 25,
    /* More threads explain a gain in stacks, at up to this much each. */
    USUAL_STACK_BYTES = MIB,
};

static bool is_explained(const RssGrowth *growth, int64_t leaked_bytes)
{
    return print_percent(leaked_bytes, rss_growth_bytes(growth)) >= SLIGHT_LEAK_PERCENT;
}

static Severity judge(const RssGrowth *growth, const RssCause *cause, int64_t leaked_bytes)
{
    bool is_heap = rss_cause_may_be_blocks(cause);
    if (cause->is_bounded)
        return growth->rise == RISE_ONGOING ? SEVERITY_NOTABLE : SEVERITY_NORMAL;
    if (is_heap && !growth->lasts)
        return SEVERITY_NORMAL; /* a warm-up */
    /* The leak that explains it comes first, and one that does not comes after. */
    int64_t gain_bytes = rss_growth_bytes(growth);
    if (is_heap && is_explained(growth, leaked_bytes))
        return SEVERITY_NOTABLE;
    bool persists = growth->rise == RISE_ONGOING ||
                    (growth->rise == RISE_LEVELLED && growth->lasts && !is_heap);
    return persists || (leaked_bytes && leaked_bytes < gain_bytes) ? SEVERITY_PROBLEM
                                                                   : SEVERITY_NOTABLE;
}

typedef struct {
    const Process *process;
    RssGrowth growth;
} Candidate;

static void keep_larger(Candidate *kept, Candidate other)
{
    if (rss_growth_bytes(&other.growth) > rss_growth_bytes(&kept->growth))
        *kept = other;
}

static void keep_worse(GrowthSummary *summary, const Selection *selection, Candidate other)
{
    RssCause cause = rss_cause_find(&other.growth, selection, other.process, summary->sites);
    if (rss_cause_is(&cause, LEDGER_PROFILER))
        return;
    if (!summary->growth.rise ||
        judge(&other.growth, &cause, 0) < judge(&summary->growth, &summary->cause, 0)) {
        summary->growth = other.growth;
        summary->cause = cause;
        summary->process = other.process;
    }
}

/* Explaining a rise is costly, so only two are: the largest, and the largest that goes on. */
void summary_growth_gather(GrowthSummary *summary, const MemorySummary *memory)
{
    const MemoryAccounts *accounts = &memory->accounts;
    Candidate largest = {0}, ongoing = {0};
    vec_each (account, accounts) {
        Candidate each = {account->process, rss_growth_find(accounts->selection, account->process)};
        keep_larger(&largest, each);
        if (each.growth.rise == RISE_ONGOING)
            keep_larger(&ongoing, each);
    }
    if (!largest.process)
        return;
    summary->sites = sites_new(&accounts->selection->recording->stacks);
    summary->settings = &accounts->selection->recording->settings;
    summary->is_among_others = accounts->count + accounts->unread_count > 1;
    keep_worse(summary, accounts->selection, largest);
    if (ongoing.process && ongoing.process != largest.process)
        keep_worse(summary, accounts->selection, ongoing);
}

json_t *summary_growth_json(const GrowthSummary *summary)
{
    static const char *const SHAPES[] = {
        [RISE_STEP] = "step", [RISE_LEVELLED] = "levelled", [RISE_ONGOING] = "ongoing"};
    static const char *const BROAD_CAUSES[CAUSE_ROW + 1] = {
        [CAUSE_ANONYMOUS] = "anonymous", [CAUSE_HEAP] = "heap"};
    const RssGrowth *growth = &summary->growth;
    if (!growth->rise)
        return json_null();
    json_t *json = json_object();
    json_put_integer(json, "pid", summary->process->pid);
    json_put_text(json, "shape", SHAPES[growth->rise]);
    json_put_integer(json, "from_ns", growth->from.time_ns);
    json_put_integer(json, "to_ns", growth->to.time_ns);
    json_put_integer(json, "from_bytes", growth->from.rss_bytes);
    json_put_integer(json, "to_bytes", growth->to.rss_bytes);
    const RssCause *cause = &summary->cause;
    json_put_text(json, "cause", cause->kind == CAUSE_ROW ? ledger_key(cause->row) : NULL);
    json_put_text(json, "broad_cause", BROAD_CAUSES[cause->kind]);
    if (cause->site)
        site_put_place(json_put_object(json, "site"), cause->site);
    else
        json_put(json, "site", json_null());
    return json;
}

/* NULL if nothing is known. */
static const char *cause_text(const RssCause *cause)
{
    if (cause->kind != CAUSE_ROW)
        return cause->kind == CAUSE_HEAP        ? "the heap"
               : cause->kind == CAUSE_ANONYMOUS ? "anonymous memory (heap, stacks or mappings)"
                                                : NULL;
    if (cause->row == LEDGER_HEAP_FREE && cause->site)
        return "fragmentation";
    if (cause->row == LEDGER_HEAP_LIVE && cause->is_bounded)
        return "the first use of blocks from start-up";
    return cause->audit ? summary_memory_meaning(&cause->audit->ledger, cause->row)
                        : ledger_meaning(cause->row);
}

static void describe_site(const RssCause *cause, const Sites *sites, Topic *topic)
{
    g_autofree char *name = topic_site_name(cause->site);
    const char *relation = rss_cause_is(cause, LEDGER_HEAP_FREE)
                               ? "is free, but pinned by blocks from"
                           : rss_cause_may_be_blocks(cause) ? "was allocated by"
                                                            : "was mapped (mmap) by";
    int64_t error_bytes = estimate_error(cause->site_bytes);
    g_autofree char *error = error_bytes > cause->site_bytes.value / 100
                                 ? g_strdup_printf("±%s ", units_size(error_bytes).text)
                                 : g_strdup("");
    TopicLine *line =
        topic_add_line(topic, TOPIC_LINE_FIGURE, units_size(cause->site_bytes.value).text,
                       "%s%s %s", error, relation, name);
    line->function = cause->site->function;
    topic_add_named_caller(topic, sites, cause->site_id);
}

/* A site's gain is between two ledgers, which need not be at the ends of the rise. */
static void describe_span(const RssGrowth *growth, const RssCause *cause, Topic *topic)
{
    const TraceLedger *last = &cause->audit->ledger;
    int64_t gain_bytes = (int64_t)last->rss_bytes - cause->from.rss_bytes;
    if (ABS(gain_bytes - rss_growth_bytes(growth)) > rss_growth_bytes(growth) / 10)
        topic_add_line(topic, TOPIC_LINE_DETAIL, NULL, "from %s to %s, while RSS gained %s",
                       units_time(cause->from.time_ns).text, units_time(last->time_ns).text,
                       units_size(gain_bytes).text);
}

static void describe_stacks(const RssGrowth *growth, Topic *topic)
{
    int64_t new_threads = (int64_t)growth->threads_to - growth->threads_from;
    if (growth->threads_from && new_threads > 0)
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL, "the number of threads rose from %u to %u",
                       growth->threads_from, growth->threads_to);
    if (!growth->threads_from || new_threads * USUAL_STACK_BYTES < rss_growth_bytes(growth))
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                       "look for threads that ended and were never joined, or for deep calls");
}

/* What keeps it from saying more, and the way round that. */
static void describe_doubt(const GrowthSummary *summary, Topic *topic)
{
    const RssCause *cause = &summary->cause;
    if (cause->kind == CAUSE_HEAP) {
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                       "the samples cannot tell live blocks, as of a leak, from free memory");
        if (!summary_heap_advise(summary->settings, rss_growth_bytes(&summary->growth), topic))
            topic->remedy = "sonde record --heap=exact …";
    } else if (!cause->audit && !cause->site) {
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                       "no detailed reading spans it: record for longer, or with a smaller "
                       "--memory-interval");
    } else if (rss_cause_is(cause, LEDGER_HEAP_FREE) && !cause->site) {
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                       "the allocator keeps it, or fragmentation by blocks too few to be sampled");
    } else if (rss_cause_is(cause, LEDGER_HEAP_LIVE) && !cause->site) {
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                       "no one site is seen to have gained much of it");
        summary_heap_advise(summary->settings, rss_growth_bytes(&summary->growth), topic);
    }
}

static double weigh(const RssGrowth *growth, const RssCause *cause)
{
    double share = (double)rss_growth_bytes(growth) / (double)growth->to.rss_bytes;
    return cause->is_bounded || growth->rise == RISE_STEP ? SUMMARY_WEAK_SIGN * share : share;
}

bool summary_growth_describe(const GrowthSummary *summary, int64_t leaked_bytes, Topics *topics)
{
    static const char *const VERBS[] = {[RISE_STEP] = "rose",
                                        [RISE_LEVELLED] = "grew, and levelled off,",
                                        [RISE_ONGOING] = "kept growing"};
    const RssGrowth *growth = &summary->growth;
    if (!growth->rise)
        return false;
    Topic *topic = topics_add(topics, "growth", "Growth");
    const char *pid = topic_format(topic, "%u", summary->process->pid);
    const RssCause *cause = &summary->cause;
    const char *through = cause_text(cause);
    topic_conclude(topic, judge(growth, cause, leaked_bytes), "RSS%s%s %s from %s to %s in %s%s%s",
                   summary->is_among_others ? " of process " : "",
                   summary->is_among_others ? pid : "", VERBS[growth->rise],
                   units_size(growth->from.rss_bytes).text, units_size(growth->to.rss_bytes).text,
                   units_time(growth->to.time_ns - growth->from.time_ns).text,
                   through ? ", through " : "", through ? through : "");
    topic->weight = weigh(growth, cause);

    if (cause->site)
        describe_site(cause, summary->sites, topic);
    if (cause->site && cause->audit && !rss_cause_is(cause, LEDGER_HEAP_FREE))
        describe_span(growth, cause, topic);
    if (rss_cause_is(cause, LEDGER_STACKS))
        describe_stacks(growth, topic);
    if (!rss_cause_may_be_blocks(cause) || !is_explained(growth, leaked_bytes))
        describe_doubt(summary, topic);
    topic_add_evidence(topic, summary->is_among_others ? (TopicEvidence){"memory", "pid", pid}
                                                       : (TopicEvidence){.verb = "memory"});
    return topic->severity != SEVERITY_NORMAL;
}

void summary_growth_clear(GrowthSummary *summary)
{
    g_clear_pointer(&summary->sites, sites_free);
}
