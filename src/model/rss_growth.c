#include "model/rss_growth.h"

#include "base/units.h"

/* Shares of the time that the process ran its last program within the range. */
#define STARTUP_END 0.15
#define LAST_QUARTER 0.75

enum {
    LEAST_GAIN_BYTES = 8 * MIB,
    LEAST_GAIN_PERCENT = 10, /* of RSS after start-up */
    /* The rest are shares of the gain. */
    LEAST_HALF_PERCENT = 15, /* in each half of a gradual rise */
    NEAR_TOP_PERCENT = 95,
    TOP_PERCENT = 99,
    MOST_FALL_PERCENT = 10,
    LEAST_CAUSE_PERCENT = 25,
    STEADY_LEVELS = 5,
    REST_NS = 100 * NS_PER_MS,
};

typedef struct {
    int64_t time_ns;
    int64_t rss_bytes;
    int64_t peak_bytes; /* so far, with what the kernel saw between readings */
    uint32_t threads;
} Level;

typedef VEC(Level) Levels;

static int compare_levels(const void *left, const void *right)
{
    const Level *a = left, *b = right;
    int order = COMPARE(a->time_ns, b->time_ns);
    return order ? order : COMPARE(b->threads, a->threads);
}

/* The readings of both kinds. A ledger takes what it lacks from the cheap reading before it. */
static Levels list_levels(const MemoryHistory *history, int64_t from_ns, int64_t to_ns)
{
    Levels levels = {0};
    Readings readings = memory_history_readings(history, from_ns, to_ns);
    vec_each (reading, &readings) {
        const TraceMemory *counters = &reading->counters;
        vec_push(&levels, (Level){counters->time_ns, reading_rss_bytes(reading),
                                  (int64_t)counters->peak_rss_bytes, counters->thread_count});
    }
    Audits audits = memory_history_audits(history, from_ns, to_ns);
    vec_each (audit, &audits)
        vec_push(&levels, (Level){.time_ns = audit->ledger.time_ns,
                                  .rss_bytes = (int64_t)audit->ledger.rss_bytes});
    vec_sort(&levels, compare_levels);

    Level before = {0};
    vec_each (level, &levels) {
        level->peak_bytes = MAX(MAX(level->peak_bytes, level->rss_bytes), before.peak_bytes);
        level->threads = level->threads ? level->threads : before.threads;
        before = *level;
    }
    return levels;
}

static bool reaches(int64_t part, int64_t whole, int percent)
{
    return 100.0 * (double)part >= (double)percent * (double)whole;
}

static bool is_large(int64_t from_bytes, int64_t to_bytes)
{
    int64_t gain_bytes = to_bytes - from_bytes;
    return gain_bytes >= LEAST_GAIN_BYTES && reaches(gain_bytes, from_bytes, LEAST_GAIN_PERCENT);
}

/* RSS that swings can be low at one reading and high at another. So a rise has to pass the earlier
 * peak, or else to be seen in several readings with hardly a fall. */
static bool is_real(const Level *first, const Level *top)
{
    if (is_large(first->peak_bytes, top->rss_bytes))
        return true;
    double fall_bytes = 0;
    int rises = 0;
    for (const Level *level = first; level < top; level++) {
        int64_t change_bytes = level[1].rss_bytes - level->rss_bytes;
        fall_bytes += (double)MAX(-change_bytes, 0);
        rises += change_bytes >= LEAST_GAIN_BYTES / 100;
    }
    return is_large(first->rss_bytes, top->rss_bytes) && rises >= STEADY_LEVELS &&
           100 * fall_bytes <= MOST_FALL_PERCENT * (double)(top->rss_bytes - first->rss_bytes);
}

static bool is_gradual(const Level *first, const Level *top)
{
    int64_t gain_bytes = top->rss_bytes - first->rss_bytes;
    for (const Level *level = first; level < top; level++) {
        if (reaches(level->rss_bytes - first->rss_bytes, gain_bytes, LEAST_HALF_PERCENT) &&
            reaches(top->rss_bytes - level->rss_bytes, gain_bytes, LEAST_HALF_PERCENT))
            return true;
    }
    return false;
}

static const Level *first_to_reach(const Level *first, const Level *top, int percent)
{
    const Level *level = first;
    while (
        !reaches(level->rss_bytes - first->rss_bytes, top->rss_bytes - first->rss_bytes, percent))
        level++;
    return level;
}

static RssGrowth judge(const Levels *levels, int64_t start_ns, int64_t span_ns)
{
    int64_t settled_ns = start_ns + (int64_t)(STARTUP_END * (double)span_ns);
    int64_t late_ns = start_ns + (int64_t)(LAST_QUARTER * (double)span_ns);
    size_t settled = vec_partition_point(levels, level, level->time_ns < settled_ns);
    if (settled == levels->count)
        return (RssGrowth){0};

    /* The very last reading may be of a program that is clearing up. */
    const Level *first = &levels->items[settled], *top = vec_last(levels);
    for (const Level *level = top; level > first && level->time_ns >= late_ns; level--)
        top = level->rss_bytes > top->rss_bytes ? level : top;
    if (!is_real(first, top))
        return (RssGrowth){0};

    const Level *arrival = first_to_reach(first, top, NEAR_TOP_PERCENT);
    top = first_to_reach(first, top, TOP_PERCENT);
    bool has_levelled = arrival->time_ns < late_ns && vec_last(levels)->time_ns >= late_ns;
    return (RssGrowth){
        .rise = !is_gradual(first, top) ? RISE_STEP
                : has_levelled          ? RISE_LEVELLED
                                        : RISE_ONGOING,
        .from = {true, first->time_ns, first->rss_bytes},
        .to = {true, top->time_ns, top->rss_bytes},
        .lasts = arrival->time_ns > start_ns + span_ns / 2,
        .threads_from = first->threads,
        .threads_to = top->threads,
    };
}

static int64_t program_start_ns(const Selection *selection, const Process *process)
{
    size_t execs = vec_partition_point(&process->execs, time_ns, *time_ns < selection->to_ns);
    return execs ? process->execs.items[execs - 1] : process->start_ns;
}

RssGrowth rss_growth_find(const Selection *selection, const Process *process)
{
    int64_t start_ns = MAX(selection_start_ns(selection), program_start_ns(selection, process));
    int64_t end_ns = MIN(selection_end_ns(selection), process->end_ns);
    Levels levels = list_levels(&process->memory, start_ns, selection->to_ns);
    RssGrowth growth = judge(&levels, start_ns, MAX(end_ns - start_ns, 0));
    vec_clear(&levels);
    return growth;
}

static bool frees_between(const Heap *heap, int64_t from_ns, int64_t to_ns)
{
    vec_each (block, &heap->blocks) {
        if (from_ns <= block->free_ns && block->free_ns <= to_ns)
            return true;
    }
    return false;
}

bool rss_growth_is_clearing_up(const Process *process, const Audit *audit)
{
    if (audit == process->memory.audits.items || process->end_ns == TIME_NEVER || !audit->heap)
        return false;
    int64_t time_ns = audit->ledger.time_ns;
    return process->end_ns - time_ns < (process->end_ns - process->start_ns) / 10 &&
           audit->ledger.heap_live_bytes < audit[-1].ledger.heap_live_bytes / 4 * 3 &&
           frees_between(audit->heap, time_ns - REST_NS, time_ns);
}

static void find_row(RssGrowth *growth, const TraceLedger *before, const TraceLedger *after)
{
    for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++) {
        int64_t gain_bytes = ledger_bytes(after, row) - ledger_bytes(before, row);
        if (gain_bytes > growth->row_gain_bytes) {
            growth->row = row;
            growth->row_gain_bytes = gain_bytes;
        }
    }
}

static bool blame(RssGrowth *growth, const Site *site, int64_t site_bytes)
{
    if (!reaches(site_bytes, growth->row_gain_bytes, LEAST_CAUSE_PERCENT))
        return false;
    growth->site = site;
    growth->site_bytes = site_bytes;
    return true;
}

/* Among what was made since `from_ns`. Returns the resident bytes of all that. */
static int64_t find_site(RssGrowth *growth, const Selection *selection, const Process *process,
                         int64_t from_ns, Sites *sites)
{
    static const PieceKind KINDS[LEDGER_ROW_COUNT] = {[LEDGER_HEAP_LIVE] = PIECE_BLOCK,
                                                      [LEDGER_MAPPED] = PIECE_ANONYMOUS,
                                                      [LEDGER_FILES] = PIECE_FILE,
                                                      [LEDGER_SHARED] = PIECE_SHARED};
    Selection since = *selection;
    since.from_ns = from_ns;
    since.to_ns = growth->audit->ledger.time_ns + 1;
    ResidentSites rows = resident_sites_new(
        &since, (uint32_t)(process - selection->recording->processes.items), sites);
    Estimate sum = {0};
    vec_each (row, &rows) {
        if (row->kind != KINDS[growth->row])
            continue;
        if (!sum.value)
            blame(growth, row->site, row->resident_bytes.value);
        estimate_add(&sum, row->resident_bytes);
    }
    vec_clear(&rows);
    return sum.value;
}

static void find_maker(RssGrowth *growth, const Selection *selection, const Process *process,
                       Sites *sites)
{
    int64_t new_bytes = find_site(growth, selection, process, growth->from.time_ns, sites);
    if (reaches(new_bytes, growth->row_gain_bytes, LEAST_CAUSE_PERCENT))
        return;
    find_site(growth, selection, process, 0, sites);
    growth->is_bounded = growth->row == LEDGER_FILES || (growth->row == LEDGER_HEAP_LIVE &&
                                                         growth->site && !selection->picks_tasks);
}

static void find_pin(RssGrowth *growth, const Selection *selection, const Process *process,
                     Sites *sites)
{
    if (!pins_matter(selection->recording, &growth->audit->ledger))
        return;
    Pins pins = pins_find(&process->memory, growth->audit, sites);
    if (pins.count)
        blame(growth, pins.items->site, pins.items->pinned_bytes.value);
    vec_clear(&pins);
}

void rss_growth_explain(RssGrowth *growth, const Selection *selection, const Process *process,
                        Sites *sites)
{
    Audits audits = memory_history_audits(&process->memory, program_start_ns(selection, process),
                                          selection->to_ns);
    if (!growth->rise || !audits.count)
        return;
    const Audit *after = vec_last(&audits);
    while (after > audits.items && rss_growth_is_clearing_up(process, after))
        after--;
    size_t early =
        vec_partition_point(&audits, audit, audit->ledger.time_ns <= growth->from.time_ns);
    const TraceLedger *before = early ? &audits.items[early - 1].ledger : &(TraceLedger){0};
    int64_t shown_bytes = (int64_t)after->ledger.rss_bytes - growth->from.rss_bytes;
    if (!reaches(shown_bytes, rss_growth_bytes(growth), LEAST_CAUSE_PERCENT))
        return;

    growth->audit = after;
    find_row(growth, before, &after->ledger);
    switch (growth->row) {
    case LEDGER_PROFILER:
        *growth = (RssGrowth){0};
        break;
    case LEDGER_HEAP_FREE:
        find_pin(growth, selection, process, sites);
        break;
    case LEDGER_HEAP_LIVE:
    case LEDGER_MAPPED:
    case LEDGER_FILES:
    case LEDGER_SHARED:
        find_maker(growth, selection, process, sites);
        break;
    default:
        break;
    }
}
