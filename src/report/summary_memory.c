/* The verdict on resident memory: what it is mostly made of, and why it is not the heap's size. */
#include "report/summary_parts.h"

#include "base/error.h"
#include "model/pauses.h"
#include "report/ledger.h"
#include "report/memory_json.h"

enum {
    ROWS_SHOWN = 3,
    LEAST_ROW_PERCENT = 10,
    /* RSS is much more than the live heap at this multiple, unless the gap is that of any program.
     */
    MUCH_MORE_FACTOR = 2,
    MUCH_MORE_BYTES = 16 * MIB,
};

static void find_culprits(MemorySummary *memory, const MemoryAccount *account)
{
    const ResidentSite *largest = NULL;
    vec_each (site, &account->sites) {
        if (site->kind == PIECE_ANONYMOUS && !memory->largest_mapping)
            memory->largest_mapping = site;
        if (site->kind == PIECE_BLOCK &&
            (!largest || site->size_bytes.value > largest->size_bytes.value))
            largest = site;
    }
    if (largest && resident_site_is_absent(largest, (int64_t)account->audit->ledger.rss_bytes))
        memory->absent_site = largest;
}

void summary_memory_gather(MemorySummary *memory, const Selection *selection)
{
    if (!selection_require(selection, SUBJECT_MEMORY, &memory->absence))
        return;
    memory->accounts = memory_accounts_new(selection);
    if (!memory->accounts.count) {
        error_set(&memory->absence, "no process that ran in this range has a memory reading");
        return;
    }
    memory_accounts_explain(&memory->accounts, 1);
    find_culprits(memory, memory->accounts.items);
}

/* The largest first. */
static void rank_rows(const TraceLedger *ledger, LedgerRow ranked[LEDGER_ROW_COUNT])
{
    for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++) {
        size_t at = row;
        for (; at && ledger_bytes(ledger, ranked[at - 1]) < ledger_bytes(ledger, row); at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = row;
    }
}

static double percent_of_rss(const TraceLedger *ledger, LedgerRow row)
{
    return print_percent(ledger_bytes(ledger, row), (int64_t)ledger->rss_bytes);
}

const char *summary_memory_meaning(const TraceLedger *ledger, LedgerRow row)
{
    return row == LEDGER_OTHER && !ledger->sees_heap ? "the unseen heap and other anonymous memory"
                                                     : ledger_meaning(row);
}

static char *makeup_text(const MemoryAccount *account)
{
    if (!account->audit)
        return g_strdup("with no detailed reading");
    const TraceLedger *ledger = &account->audit->ledger;
    LedgerRow ranked[LEDGER_ROW_COUNT];
    rank_rows(ledger, ranked);
    return g_strdup_printf("%s %s", percent_of_rss(ledger, ranked[0]) > 50 ? "mostly" : "above all",
                           summary_memory_meaning(ledger, ranked[0]));
}

/* NULL unless RSS is much more than the live heap, together with a collector's. */
static char *excess_text(const MemoryAccount *account)
{
    if (!account->audit || !account->audit->ledger.sees_heap)
        return NULL;
    int64_t rss_bytes = (int64_t)account->audit->ledger.rss_bytes;
    int64_t live_bytes = ledger_bytes(&account->audit->ledger, LEDGER_HEAP_LIVE);
    int64_t gc_bytes = ledger_bytes(&account->audit->ledger, LEDGER_GC_HEAP);
    int64_t heaps_bytes = live_bytes + gc_bytes;
    if (rss_bytes < MUCH_MORE_FACTOR * heaps_bytes || rss_bytes - heaps_bytes < MUCH_MORE_BYTES)
        return NULL;
    if (gc_bytes)
        return g_strdup_printf("much more than the live heap (%s) and the collector's (%s)",
                               units_size(live_bytes).text, units_size(gc_bytes).text);
    return g_strdup_printf("much more than the live heap (%s)", units_size(live_bytes).text);
}

static char *whole_verdict(const MemoryAccount *account)
{
    g_autofree char *makeup = makeup_text(account);
    g_autofree char *excess = excess_text(account);
    return excess ? g_strconcat(excess, ", and ", makeup, NULL) : g_strdup(makeup);
}

static json_t *site_json(const MemorySummary *memory, const ResidentSite *site)
{
    return site ? memory_json_site(&memory->accounts, site) : json_null();
}

json_t *summary_memory_json(const MemorySummary *memory)
{
    if (memory->absence)
        return json_null();
    json_t *json = json_object();
    g_autofree char *verdict = whole_verdict(memory->accounts.items);
    json_put_text(json, "verdict", verdict);
    memory_json_put_account(json, &memory->accounts, memory->accounts.items);
    json_put(json, "largest_mapping", site_json(memory, memory->largest_mapping));
    json_put(json, "absent_site", site_json(memory, memory->absent_site));
    return json;
}

static void describe_culprit(const char *cause, int64_t size_bytes, const char *relation,
                             const Site *site, Topic *topic)
{
    g_autofree char *name = topic_site_name(site);
    TopicLine *line = topic_add_line(topic, TOPIC_LINE_DETAIL, NULL, "%s%s %s %s", cause,
                                     units_size(size_bytes).text, relation, name);
    line->function = site->function;
}

static void describe_free_cause(const MemorySummary *memory, Topic *topic)
{
    const MemoryAccount *account = memory->accounts.items;
    if (rss_growth_is_clearing_up(account->process, account->audit)) {
        topic_add_line(topic, TOPIC_LINE_DETAIL, NULL, "the program was freeing it on the way out");
        return;
    }
    if (pauses_total_ns(memory->accounts.selection->recording, 0, account->audit->ledger.time_ns))
        topic_add_line(topic, TOPIC_LINE_DETAIL, NULL,
                       "blocks allocated during a pause count here too");
    else if (account->has_much_free && !account->pins.count)
        topic_add_line(topic, TOPIC_LINE_DETAIL, NULL, "no site is seen to pin it");
    if (account->pins.count)
        describe_culprit("fragmentation: ", account->pins.items->pinned_bytes.value,
                         "is pinned by blocks from", account->pins.items->site, topic);
}

static void describe_rows(const MemorySummary *memory, const TraceLedger *ledger, Topic *topic)
{
    LedgerRow ranked[LEDGER_ROW_COUNT];
    rank_rows(ledger, ranked);
    for (size_t i = 0; i < ROWS_SHOWN && percent_of_rss(ledger, ranked[i]) >= LEAST_ROW_PERCENT;
         i++) {
        topic_add_share(topic, units_size, (Estimate){.value = ledger_bytes(ledger, ranked[i])},
                        (Estimate){.value = (int64_t)ledger->rss_bytes},
                        summary_memory_meaning(ledger, ranked[i]));
        const ResidentSite *mapping = memory->largest_mapping;
        if (ranked[i] == LEDGER_HEAP_FREE)
            describe_free_cause(memory, topic);
        if (ranked[i] == LEDGER_MAPPED && mapping)
            describe_culprit("", mapping->resident_bytes.value, "was mapped by", mapping->site,
                             topic);
    }
}

static void describe_reading(const MemorySummary *memory, bool has_grown, Topic *topic)
{
    const MemoryAccount *account = memory->accounts.items;
    /* In a small process the rows are those of any program. */
    if (!has_grown && account->audit->ledger.rss_bytes >= MUCH_MORE_BYTES)
        describe_rows(memory, &account->audit->ledger, topic);

    const ResidentSite *site = memory->absent_site;
    if (site) {
        g_autofree char *name = topic_site_name(site->site);
        TopicLine *line =
            topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                           "the heap's largest site is mostly not resident: %s of %s, from %s",
                           units_size(site->resident_bytes.value).text,
                           units_size(site->size_bytes.value).text, name);
        line->function = site->site->function;
    }
    if (memory_account_is_outdated(account))
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL, "by %s RSS was %s, with no detailed reading",
                       units_time(account->latest.time_ns).text,
                       units_size(account->latest.rss_bytes).text);
    int64_t peak_bytes = account->peak_rss_bytes;
    if (peak_bytes >= MUCH_MORE_FACTOR * account->latest.rss_bytes && peak_bytes >= MUCH_MORE_BYTES)
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL, "RSS had been %s before",
                       units_size(peak_bytes).text);
}

/* The share of RSS that is neither a heap in use nor what any program has, if that is much. */
static double excess_share(const TraceLedger *ledger)
{
    int64_t rss_bytes = (int64_t)ledger->rss_bytes;
    int64_t excess_bytes =
        rss_bytes - ledger_bytes(ledger, LEDGER_HEAP_LIVE) - ledger_bytes(ledger, LEDGER_GC_HEAP) -
        ledger_bytes(ledger, LEDGER_FILES) - ledger_bytes(ledger, LEDGER_PROFILER);
    return excess_bytes >= MUCH_MORE_BYTES ? (double)excess_bytes / (double)rss_bytes : 0;
}

void summary_memory_describe(const MemorySummary *memory, bool has_grown, int64_t leaked_bytes,
                             Topics *topics)
{
    Topic *topic = topics_add(topics, "memory", "Memory");
    if (memory->absence) {
        topic_conclude(topic, SEVERITY_UNMEASURED, "%s", memory->absence->message);
        return;
    }
    const MemoryAccount *account = memory->accounts.items;
    const Audit *audit = account->audit;
    if (!audit && account->latest.time_ns <= MAX(account->process->exec_ns, 0)) {
        topic_conclude(topic, SEVERITY_UNMEASURED,
                       "no reading was taken once the program had started");
        return;
    }

    /* After an excess the rows say what it is made of, unless the finding on growth replaces them.
     */
    g_autofree char *verdict = has_grown ? whole_verdict(account) : excess_text(account);
    if (verdict && audit && !has_grown && !rss_growth_is_clearing_up(account->process, audit))
        topic->weight = excess_share(&audit->ledger) / 2;
    Severity severity = topic->weight > 0 ? SEVERITY_NOTABLE : SEVERITY_NORMAL;
    /* The blocks that pin free memory look like a leak, which is then the lesser trouble. */
    if (severity == SEVERITY_NOTABLE && leaked_bytes && account->pins.count &&
        account->pins.items->pinned_bytes.value / 2 > leaked_bytes)
        severity = SEVERITY_PROBLEM;
    if (!verdict)
        verdict = makeup_text(account);
    g_autofree char *whose = memory->accounts.count + memory->accounts.unread_count > 1
                                 ? g_strdup_printf(" in process %u", account->process->pid)
                                 : g_strdup("");
    topic_conclude(
        topic, severity, "%s resident%s at %s, %s",
        units_size(audit ? (int64_t)audit->ledger.rss_bytes : account->latest.rss_bytes).text,
        whose, units_time(audit ? audit->ledger.time_ns : account->latest.time_ns).text, verdict);
    if (audit)
        describe_reading(memory, has_grown, topic);
    topic_add_evidence(topic, (TopicEvidence){.verb = "memory"});
}

void summary_memory_clear(MemorySummary *memory)
{
    g_clear_error(&memory->absence);
    memory_accounts_clear(&memory->accounts);
}
