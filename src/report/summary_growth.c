/* The verdict on RSS that has grown, in the process where that matters most. */
#include "report/summary_parts.h"

#include "report/ledger.h"
#include "report/site.h"

enum {
    /* A leak of less than this share of the gain is not its explanation. */
    SLIGHT_LEAK_PERCENT = 25,
};

static Severity judge(const RssGrowth *growth, int64_t leaked_bytes)
{
    bool is_heap = !growth->audit || growth->row == LEDGER_HEAP_LIVE;
    if (growth->is_bounded)
        return growth->rise == RISE_ONGOING ? SEVERITY_NOTABLE : SEVERITY_NORMAL;
    if (is_heap && !growth->lasts)
        return SEVERITY_NORMAL; /* a warm-up */
    /* The leak that explains it comes first, and one that does not comes after. */
    int64_t gain_bytes = rss_growth_bytes(growth);
    if (is_heap && print_percent(leaked_bytes, gain_bytes) >= SLIGHT_LEAK_PERCENT)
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
    rss_growth_explain(&other.growth, selection, other.process, summary->sites);
    if (other.growth.rise &&
        (!summary->growth.rise || judge(&other.growth, 0) < judge(&summary->growth, 0))) {
        summary->growth = other.growth;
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
    summary->is_among_others = accounts->count + accounts->unread_count > 1;
    keep_worse(summary, accounts->selection, largest);
    if (ongoing.process && ongoing.process != largest.process)
        keep_worse(summary, accounts->selection, ongoing);
}

json_t *summary_growth_json(const GrowthSummary *summary)
{
    static const char *const SHAPES[] = {
        [RISE_STEP] = "step", [RISE_LEVELLED] = "levelled", [RISE_ONGOING] = "ongoing"};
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
    json_put_text(json, "cause", growth->audit ? ledger_key(growth->row) : NULL);
    if (growth->site)
        site_put_place(json_put_object(json, "site"), growth->site);
    else
        json_put(json, "site", json_null());
    return json;
}

static const char *cause_text(const RssGrowth *growth)
{
    if (!growth->audit)
        return "what no detailed reading has shown yet";
    if (growth->row == LEDGER_HEAP_FREE && growth->site)
        return "fragmentation";
    if (growth->row == LEDGER_HEAP_LIVE && growth->is_bounded)
        return "the first use of blocks from start-up";
    return summary_memory_meaning(&growth->audit->ledger, growth->row);
}

static void describe_site(const RssGrowth *growth, Topic *topic)
{
    g_autofree char *name = topic_site_name(growth->site);
    const char *relation = growth->row == LEDGER_HEAP_FREE   ? "is free, but pinned by blocks from"
                           : growth->row == LEDGER_HEAP_LIVE ? "was allocated by"
                                                             : "was mapped (mmap) by";
    TopicLine *line = topic_add_line(topic, TOPIC_LINE_FIGURE, units_size(growth->site_bytes).text,
                                     "%s %s", relation, name);
    line->function = growth->site->function;
}

static void describe_stacks(const RssGrowth *growth, Topic *topic)
{
    if (growth->threads_from && growth->threads_to > growth->threads_from)
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL, "the number of threads rose from %u to %u",
                       growth->threads_from, growth->threads_to);
    else
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                       "look for deep calls, or threads that ended and were never joined");
}

static double weigh(const RssGrowth *growth)
{
    double share = (double)rss_growth_bytes(growth) / (double)growth->to.rss_bytes;
    return growth->is_bounded || growth->rise == RISE_STEP ? SUMMARY_WEAK_SIGN * share : share;
}

bool summary_growth_describe(GrowthSummary *summary, int64_t leaked_bytes, Topics *topics)
{
    static const char *const VERBS[] = {[RISE_STEP] = "rose",
                                        [RISE_LEVELLED] = "grew, and levelled off,",
                                        [RISE_ONGOING] = "kept growing"};
    const RssGrowth *growth = &summary->growth;
    if (!growth->rise)
        return false;
    Topic *topic = topics_add(topics, "growth", "Growth");
    g_snprintf(summary->pid, sizeof summary->pid, "%u", summary->process->pid);
    topic_conclude(topic, judge(growth, leaked_bytes), "RSS%s%s %s from %s to %s in %s, through %s",
                   summary->is_among_others ? " of process " : "",
                   summary->is_among_others ? summary->pid : "", VERBS[growth->rise],
                   units_size(growth->from.rss_bytes).text, units_size(growth->to.rss_bytes).text,
                   units_time(growth->to.time_ns - growth->from.time_ns).text, cause_text(growth));
    topic->weight = weigh(growth);

    if (growth->site)
        describe_site(growth, topic);
    else if (growth->row == LEDGER_STACKS)
        describe_stacks(growth, topic);
    else if (growth->row == LEDGER_HEAP_FREE)
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                       "the allocator keeps it, or fragmentation by blocks too few to be sampled");
    topic_add_evidence(topic, summary->is_among_others
                                  ? (TopicEvidence){"memory", "pid", summary->pid}
                                  : (TopicEvidence){.verb = "memory"});
    return topic->severity != SEVERITY_NORMAL;
}

void summary_growth_clear(GrowthSummary *summary)
{
    g_clear_pointer(&summary->sites, sites_free);
}
