#include "model/rss_cause.h"

#include "model/resident_gains.h"

enum {
    LEAST_CAUSE_PERCENT = 25,
    MOST_OF_PERCENT = 50,
    BOUNDED_PERCENT = 75,
    /* Standard errors for a site that replaces its blocks, whose net gain is often chance. */
    TURNOVER_ERRORS = 3,
};

typedef struct {
    const RssGrowth *growth;
    GainQuery query;
    const Audit *before; /* NULL for the program's beginning */
    const Audit *after;
    RssCause cause;
} Inquiry;

static void conclude(Inquiry *inquiry, LedgerRow row)
{
    inquiry->cause.kind = CAUSE_ROW;
    inquiry->cause.row = row;
    inquiry->cause.is_bounded = row == LEDGER_FILES;
}

static bool is_evident(const SiteGain *gain)
{
    return ledger_live_is_evident(gain->bytes) &&
           (!gain->has_losses || gain->bytes.value > TURNOVER_ERRORS * estimate_error(gain->bytes));
}

static void blame_maker(Inquiry *inquiry, const SiteGains *gains, int64_t row_bytes)
{
    RssCause *cause = &inquiry->cause;
    for (uint32_t i = 0; i < gains->count; i++) {
        const SiteGain *gain = &gains->items[i];
        if (gain->bytes.value > cause->site_bytes.value && is_evident(gain) &&
            rss_reaches(gain->bytes.value, row_bytes, LEAST_CAUSE_PERCENT)) {
            cause->site_id = (SiteId){i};
            cause->site = sites_get(inquiry->query.sites, cause->site_id);
            cause->site_bytes = gain->bytes;
        }
    }
    /* Few samples pass the test mostly when they are too high, and the row's gain is exact. */
    Estimate excess = {cause->site_bytes.value - row_bytes, cause->site_bytes.variance};
    if (excess.value > 0 && !ledger_live_is_evident(excess))
        cause->site_bytes.value = row_bytes;
}

static Pins pins_at(const Inquiry *inquiry, const Audit *audit)
{
    const GainQuery *query = &inquiry->query;
    return audit && pins_matter(query->recording, &audit->ledger)
               ? pins_find(&query->process->memory, audit, query->sites)
               : (Pins){0};
}

/* The site is chosen by what it has come to pin, and given with all that it pins. */
static void blame_pin(Inquiry *inquiry, int64_t row_bytes)
{
    Pins earlier = pins_at(inquiry, inquiry->before), later = pins_at(inquiry, inquiry->after);
    int64_t most_bytes = 0;
    vec_each (pin, &later) {
        int64_t gain_bytes = pin->pinned_bytes.value;
        vec_each (old, &earlier)
            gain_bytes -= old->id.index == pin->id.index ? old->pinned_bytes.value : 0;
        if (gain_bytes > most_bytes && rss_reaches(gain_bytes, row_bytes, LEAST_CAUSE_PERCENT)) {
            most_bytes = gain_bytes;
            inquiry->cause.site = pin->site;
            inquiry->cause.site_id = pin->id;
            inquiry->cause.site_bytes = pin->pinned_bytes;
        }
    }
    vec_clear(&earlier);
    vec_clear(&later);
}

/* Whether live blocks are most of `gain_bytes`. The noise of other sites can hide that in the sum,
 * and yet not in the site that made it. */
static bool blame_blocks(Inquiry *inquiry, const SiteGains *gains, Estimate live,
                         int64_t gain_bytes)
{
    RssCause *cause = &inquiry->cause;
    blame_maker(inquiry, gains, gain_bytes);
    if (!rss_reaches(cause->site_bytes.value, gain_bytes, MOST_OF_PERCENT) &&
        !(ledger_live_is_evident(live) && rss_reaches(live.value, gain_bytes, MOST_OF_PERCENT)))
        return false;
    conclude(inquiry, LEDGER_HEAP_LIVE);
    cause->is_bounded = cause->site && rss_reaches(resident_gains_sum(gains).early_bytes.value,
                                                   gain_bytes, BOUNDED_PERCENT);
    return true;
}

static const TraceLedger *ledger_of(const Audit *audit)
{
    static const TraceLedger EMPTY;
    return audit ? &audit->ledger : &EMPTY;
}

static int64_t rss_of(const Audit *audit)
{
    return (int64_t)ledger_of(audit)->rss_bytes;
}

static int64_t gain_of(const Inquiry *inquiry, LedgerRow row)
{
    return ledger_bytes(ledger_of(inquiry->after), row) -
           ledger_bytes(ledger_of(inquiry->before), row);
}

/* The ledgers' own split will not do if it is sampled: it is cut off where it overshoots, and its
 * error is that of all blocks, where only those that came or went matter. */
static void split_heap(Inquiry *inquiry, int64_t heap_bytes)
{
    const TraceSettings *settings = &inquiry->query.recording->settings;
    SiteGains gains =
        resident_gains_new(&inquiry->query, PIECE_BLOCK, inquiry->before, inquiry->after);
    Estimate live = {.value = gain_of(inquiry, LEDGER_HEAP_LIVE)};
    if (settings->heap_mode == HEAP_MODE_SAMPLED) {
        live = resident_gains_sum(&gains).bytes;
        estimate_add(&live,
                     (Estimate){.value = (int64_t)inquiry->after->ledger.padding_bytes -
                                         (int64_t)ledger_of(inquiry->before)->padding_bytes});
    }
    Estimate unused = {heap_bytes - CLAMP(live.value, 0, heap_bytes), live.variance};
    if (unused.value > live.value && ledger_free_is_evident(settings, unused)) {
        conclude(inquiry, LEDGER_HEAP_FREE);
        blame_pin(inquiry, unused.value);
    } else if (!blame_blocks(inquiry, &gains, live, heap_bytes)) {
        inquiry->cause.kind = CAUSE_HEAP;
    }
    vec_clear(&gains);
}

static void blame_mapper(Inquiry *inquiry, PieceKind kind, int64_t row_bytes)
{
    SiteGains gains = resident_gains_new(&inquiry->query, kind, inquiry->before, inquiry->after);
    blame_maker(inquiry, &gains, row_bytes);
    vec_clear(&gains);
}

static bool shows_rise(const Inquiry *inquiry, const Audit *audit)
{
    const RssGrowth *growth = inquiry->growth;
    int64_t base_bytes = MAX(growth->from.rss_bytes, rss_of(inquiry->before));
    return rss_reaches(rss_of(audit) - base_bytes, rss_growth_bytes(growth), LEAST_CAUSE_PERCENT);
}

/* The one beside the start of the rise whose RSS is nearest to it, and the last that shows it. */
static bool choose_audits(Inquiry *inquiry, Audits audits)
{
    const RssGrowth *growth = inquiry->growth;
    size_t next =
        vec_partition_point(&audits, audit, audit->ledger.time_ns <= growth->from.time_ns);
    inquiry->before = next ? &audits.items[next - 1] : NULL;
    if (next + 1 < audits.count && ABS(rss_of(&audits.items[next]) - growth->from.rss_bytes) <
                                       ABS(rss_of(inquiry->before) - growth->from.rss_bytes))
        inquiry->before = &audits.items[next++];

    for (size_t i = audits.count; i-- > next;) {
        const Audit *audit = &audits.items[i];
        if (shows_rise(inquiry, audit) &&
            !rss_growth_is_clearing_up(inquiry->query.process, audit)) {
            inquiry->after = audit;
            return audit->is_whole && (!inquiry->before || inquiry->before->is_whole);
        }
    }
    return false;
}

static bool explain_by_ledgers(Inquiry *inquiry)
{
    /* The heap counts as one row, since a move from one of its rows to the other adds no RSS. */
    LedgerRow best = LEDGER_HEAP_LIVE;
    int64_t best_bytes = gain_of(inquiry, LEDGER_HEAP_LIVE) + gain_of(inquiry, LEDGER_HEAP_FREE);
    for (LedgerRow row = LEDGER_MAPPED; row < LEDGER_ROW_COUNT; row++) {
        if (gain_of(inquiry, row) > best_bytes) {
            best = row;
            best_bytes = gain_of(inquiry, row);
        }
    }
    /* It must hold even if the row got all that came between the first ledger and the rise. */
    int64_t earlier_bytes = MAX(inquiry->growth->from.rss_bytes - rss_of(inquiry->before), 0);
    if (!rss_reaches(best_bytes - earlier_bytes,
                     rss_of(inquiry->after) - rss_of(inquiry->before) - earlier_bytes,
                     LEAST_CAUSE_PERCENT))
        return false;

    inquiry->cause.audit = inquiry->after;
    inquiry->cause.from = (MemoryLevel){
        true, inquiry->before ? inquiry->before->ledger.time_ns : inquiry->growth->program_start_ns,
        rss_of(inquiry->before)};
    if (best == LEDGER_HEAP_LIVE) {
        split_heap(inquiry, best_bytes);
        return true;
    }
    conclude(inquiry, best);
    if (best == LEDGER_MAPPED)
        blame_mapper(inquiry, PIECE_ANONYMOUS, best_bytes);
    else if (best == LEDGER_FILES || best == LEDGER_SHARED)
        blame_mapper(inquiry, best == LEDGER_FILES ? PIECE_FILE : PIECE_SHARED, best_bytes);
    return true;
}

/* Nothing says whether these blocks are resident, so their gain has to match that of RSS. */
static void explain_by_samples(Inquiry *inquiry, int64_t from_ns, int64_t to_ns, int64_t gain_bytes)
{
    SiteGains gains = resident_gains_of_heap(&inquiry->query, from_ns, to_ns);
    Estimate live = resident_gains_sum(&gains).bytes;
    bool is_too_much = live.value / 2 - estimate_error(live) > gain_bytes;
    if (is_too_much || !blame_blocks(inquiry, &gains, live, gain_bytes))
        inquiry->cause = (RssCause){.kind = CAUSE_ANONYMOUS};
    vec_clear(&gains);
}

static void explain_by_counters(Inquiry *inquiry, Readings readings)
{
    const RssGrowth *growth = inquiry->growth;
    size_t early = vec_partition_point(&readings, at, at->counters.time_ns <= growth->from.time_ns);
    size_t late = vec_partition_point(&readings, at, at->counters.time_ns < growth->to.time_ns);
    if (!readings.count)
        return;
    const TraceMemory *first = &readings.items[early ? early - 1 : 0].counters;
    const TraceMemory *last = &readings.items[MIN(late, readings.count - 1)].counters;

    int64_t anonymous_bytes = (int64_t)last->anonymous_bytes - (int64_t)first->anonymous_bytes;
    int64_t file_bytes = (int64_t)last->file_bytes - (int64_t)first->file_bytes;
    int64_t shared_bytes = (int64_t)last->shared_bytes - (int64_t)first->shared_bytes;
    int64_t best_bytes = MAX(anonymous_bytes, MAX(file_bytes, shared_bytes));
    int64_t earlier_bytes =
        MAX(growth->from.rss_bytes -
                (int64_t)(first->anonymous_bytes + first->file_bytes + first->shared_bytes),
            0);
    if (!rss_reaches(best_bytes - earlier_bytes, rss_growth_bytes(growth), LEAST_CAUSE_PERCENT))
        return;
    if (best_bytes == anonymous_bytes)
        explain_by_samples(inquiry, first->time_ns, last->time_ns, anonymous_bytes);
    else
        conclude(inquiry, best_bytes == file_bytes ? LEDGER_FILES : LEDGER_SHARED);
}

RssCause rss_cause_find(const RssGrowth *growth, const Selection *selection, const Process *process,
                        Sites *sites)
{
    Inquiry inquiry = {growth, .query = {selection->recording, process, sites, growth->settled_ns}};
    const MemoryHistory *history = &process->memory;
    Audits audits = memory_history_audits(history, growth->program_start_ns, selection->to_ns);
    if (!choose_audits(&inquiry, audits) || !explain_by_ledgers(&inquiry))
        explain_by_counters(
            &inquiry, memory_history_readings(history, growth->program_start_ns, selection->to_ns));
    return inquiry.cause;
}
