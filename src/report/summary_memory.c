/* The verdict on resident memory: what it is mostly made of, and why it is not the heap's size. */
#include "report/summary_parts.h"

#include "base/error.h"
#include "model/pauses.h"
#include "report/ledger.h"
#include "report/memory_json.h"

#define LEAST_GROWING_NS (4 * NS_PER_SECOND)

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

const char *summary_memory_meaning(const TraceLedger *ledger, LedgerRow row)
{
    return row == LEDGER_OTHER && !ledger->sees_heap ? "the unseen heap and other anonymous memory"
                                                     : ledger_meaning(row);
}

/* A row that can be stated, or the two of the heap together. */
typedef struct {
    LedgerRow row; /* LEDGER_ROW_COUNT for those two */
    int64_t bytes;
    const char *meaning;
} Part;

typedef struct {
    Part items[LEDGER_ROW_COUNT]; /* the largest first */
    size_t count;
} Parts;

static bool is_evident(const MemorySummary *memory, LedgerRow row)
{
    return ledger_is_evident(&memory->accounts.selection->recording->settings,
                             &memory->accounts.items->audit->ledger, row);
}

static int64_t heap_bytes(const TraceLedger *ledger)
{
    return ledger_bytes(ledger, LEDGER_HEAP_LIVE) + ledger_bytes(ledger, LEDGER_HEAP_FREE);
}

static void add_part(Parts *parts, Part part)
{
    size_t at = parts->count++;
    for (; at && parts->items[at - 1].bytes < part.bytes; at--)
        parts->items[at] = parts->items[at - 1];
    parts->items[at] = part;
}

static Parts rank_parts(const MemorySummary *memory)
{
    const TraceLedger *ledger = &memory->accounts.items->audit->ledger;
    bool is_mostly_free = ledger->heap_free_bytes > ledger->heap_live_bytes;
    bool is_split = is_evident(memory, is_mostly_free ? LEDGER_HEAP_FREE : LEDGER_HEAP_LIVE);
    Parts parts = {0};
    if (!is_split)
        add_part(&parts, (Part){LEDGER_ROW_COUNT, heap_bytes(ledger), "the heap, live or free"});
    for (LedgerRow row = is_split ? 0 : LEDGER_MAPPED; row < LEDGER_ROW_COUNT; row++) {
        if (is_evident(memory, row))
            add_part(&parts,
                     (Part){row, ledger_bytes(ledger, row), summary_memory_meaning(ledger, row)});
    }
    return parts;
}

static char *makeup_text(const MemorySummary *memory)
{
    const Audit *audit = memory->accounts.items->audit;
    if (!audit)
        return g_strdup("with no detailed reading");
    Part largest = rank_parts(memory).items[0];
    bool is_most = print_percent(largest.bytes, (int64_t)audit->ledger.rss_bytes) > 50;
    return g_strdup_printf("%s %s", is_most ? "mostly" : "above all", largest.meaning);
}

/* Free memory that may be an effect of sampling counts too. */
static int64_t used_heap_bytes(const MemorySummary *memory)
{
    const TraceLedger *ledger = &memory->accounts.items->audit->ledger;
    return is_evident(memory, LEDGER_HEAP_FREE) ? ledger_bytes(ledger, LEDGER_HEAP_LIVE)
                                                : heap_bytes(ledger);
}

/* NULL unless RSS is much more than the live heap, together with a collector's. */
static char *excess_text(const MemorySummary *memory)
{
    const Audit *audit = memory->accounts.items->audit;
    if (!audit || !audit->ledger.sees_heap)
        return NULL;
    int64_t rss_bytes = (int64_t)audit->ledger.rss_bytes;
    int64_t live_bytes = used_heap_bytes(memory);
    int64_t gc_bytes = ledger_bytes(&audit->ledger, LEDGER_GC_HEAP);
    int64_t heaps_bytes = live_bytes + gc_bytes;
    if (rss_bytes < MUCH_MORE_FACTOR * heaps_bytes || rss_bytes - heaps_bytes < MUCH_MORE_BYTES)
        return NULL;
    const char *bound =
        live_bytes > ledger_bytes(&audit->ledger, LEDGER_HEAP_LIVE) ? "at most " : "";
    if (gc_bytes)
        return g_strdup_printf("much more than the live heap (%s%s) and the collector's (%s)",
                               bound, units_size(live_bytes).text, units_size(gc_bytes).text);
    return g_strdup_printf("much more than the live heap (%s%s)", bound,
                           units_size(live_bytes).text);
}

static char *whole_verdict(const MemorySummary *memory)
{
    g_autofree char *makeup = makeup_text(memory);
    g_autofree char *excess = excess_text(memory);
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
    g_autofree char *verdict = whole_verdict(memory);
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
    Estimate rss = {.value = (int64_t)ledger->rss_bytes};
    Parts parts = rank_parts(memory);
    parts.count = MIN(parts.count, ROWS_SHOWN);
    vec_each (part, &parts) {
        if (print_percent(part->bytes, rss.value) < LEAST_ROW_PERCENT)
            break;
        topic_add_share(topic, units_size, (Estimate){.value = part->bytes}, rss, part->meaning);
        const ResidentSite *mapping = memory->largest_mapping;
        if (part->row == LEDGER_HEAP_FREE)
            describe_free_cause(memory, topic);
        if (part->row == LEDGER_MAPPED && mapping)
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
static double excess_share(const MemorySummary *memory)
{
    const TraceLedger *ledger = &memory->accounts.items->audit->ledger;
    int64_t rss_bytes = (int64_t)ledger->rss_bytes;
    int64_t excess_bytes =
        rss_bytes - used_heap_bytes(memory) - ledger_bytes(ledger, LEDGER_GC_HEAP) -
        ledger_bytes(ledger, LEDGER_FILES) - ledger_bytes(ledger, LEDGER_PROFILER);
    return excess_bytes >= MUCH_MORE_BYTES ? (double)excess_bytes / (double)rss_bytes : 0;
}

/* A run of a few seconds is long enough for growth to matter, and it takes three readings to show.
 */
static void describe_scarcity(const MemorySummary *memory, Topic *topic)
{
    const Selection *selection = memory->accounts.selection;
    const Process *process = memory->accounts.items->process;
    int64_t from_ns = MAX(selection_start_ns(selection), process->start_ns);
    int64_t to_ns = MIN(selection_end_ns(selection), process->end_ns);
    if (to_ns - from_ns >= LEAST_GROWING_NS &&
        memory_history_readings(&process->memory, from_ns, to_ns).count < 3)
        topic_add_line(topic, TOPIC_LINE_REMARK, NULL,
                       "too few readings to tell if it grows: record for longer, or with a smaller "
                       "--memory-interval");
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
    g_autofree char *verdict = has_grown ? whole_verdict(memory) : excess_text(memory);
    if (verdict && audit && !has_grown && !rss_growth_is_clearing_up(account->process, audit))
        topic->weight = excess_share(memory) / 2;
    Severity severity = topic->weight > 0 ? SEVERITY_NOTABLE : SEVERITY_NORMAL;
    /* The blocks that pin free memory look like a leak, which is then the lesser trouble. */
    if (severity == SEVERITY_NOTABLE && leaked_bytes && account->pins.count &&
        account->pins.items->pinned_bytes.value / 2 > leaked_bytes)
        severity = SEVERITY_PROBLEM;
    if (!verdict)
        verdict = makeup_text(memory);
    g_autofree char *whose = memory->accounts.count + memory->accounts.unread_count > 1
                                 ? g_strdup_printf(" in process %u", account->process->pid)
                                 : g_strdup("");
    topic_conclude(
        topic, severity, "%s resident%s at %s, %s",
        units_size(audit ? (int64_t)audit->ledger.rss_bytes : account->latest.rss_bytes).text,
        whose, units_time(audit ? audit->ledger.time_ns : account->latest.time_ns).text, verdict);
    if (audit)
        describe_reading(memory, has_grown, topic);
    if (!has_grown)
        describe_scarcity(memory, topic);
    topic_add_evidence(topic, (TopicEvidence){.verb = "memory"});
}

void summary_memory_clear(MemorySummary *memory)
{
    g_clear_error(&memory->absence);
    memory_accounts_clear(&memory->accounts);
}
