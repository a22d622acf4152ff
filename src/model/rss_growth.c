#include "model/rss_growth.h"

#include "base/units.h"
#include "model/rss_levels.h"

#define STARTUP_END 0.15  /* of the time from the start of the program to the end of the range */
#define LAST_QUARTER 0.75 /* of the time that the program ran within the range */

enum {
    LEAST_GAIN_BYTES = 8 * MIB,
    LEAST_GAIN_PERCENT = 10, /* of RSS after start-up */
    /* The rest are shares of the gain. */
    LEAST_HALF_PERCENT = 15, /* in each half of a gradual rise */
    NEAR_TOP_PERCENT = 95,
    TOP_PERCENT = 99,
    MOST_FALL_PERCENT = 10,
    STEADY_LEVELS = 5,
    REST_NS = 100 * NS_PER_MS,
};

static bool is_large(int64_t from_bytes, int64_t to_bytes)
{
    int64_t gain_bytes = to_bytes - from_bytes;
    return gain_bytes >= LEAST_GAIN_BYTES &&
           rss_reaches(gain_bytes, from_bytes, LEAST_GAIN_PERCENT);
}

/* RSS that swings can be low at one reading and high at another. So a rise has to pass the earlier
 * peak, or else to be seen in several readings with hardly a fall. */
static bool is_real(const RssLevel *first, const RssLevel *top)
{
    if (is_large(first->peak_bytes, top->rss_bytes))
        return true;
    double fall_bytes = 0;
    int rises = 0;
    for (const RssLevel *level = first; level < top; level++) {
        int64_t change_bytes = level[1].rss_bytes - level->rss_bytes;
        fall_bytes += (double)MAX(-change_bytes, 0);
        rises += change_bytes >= LEAST_GAIN_BYTES / 100;
    }
    return is_large(first->rss_bytes, top->rss_bytes) && rises >= STEADY_LEVELS &&
           100 * fall_bytes <= MOST_FALL_PERCENT * (double)(top->rss_bytes - first->rss_bytes);
}

static bool is_gradual(const RssLevel *first, const RssLevel *top)
{
    int64_t gain_bytes = top->rss_bytes - first->rss_bytes;
    for (const RssLevel *level = first; level < top; level++) {
        if (rss_reaches(level->rss_bytes - first->rss_bytes, gain_bytes, LEAST_HALF_PERCENT) &&
            rss_reaches(top->rss_bytes - level->rss_bytes, gain_bytes, LEAST_HALF_PERCENT))
            return true;
    }
    return false;
}

static const RssLevel *first_to_reach(const RssLevel *first, const RssLevel *top, int percent)
{
    const RssLevel *level = first;
    while (!rss_reaches(level->rss_bytes - first->rss_bytes, top->rss_bytes - first->rss_bytes,
                        percent))
        level++;
    return level;
}

static RssGrowth judge(const RssLevels *levels, int64_t start_ns, int64_t span_ns,
                       int64_t settled_ns)
{
    int64_t late_ns = start_ns + (int64_t)(LAST_QUARTER * (double)span_ns);
    size_t settled = vec_partition_point(levels, level, level->time_ns < settled_ns);
    if (settled == levels->count)
        return (RssGrowth){0};

    /* The very last reading may be of a program that is clearing up. */
    const RssLevel *first = &levels->items[settled], *top = vec_last(levels);
    for (const RssLevel *level = top; level > first && level->time_ns >= late_ns; level--)
        top = level->rss_bytes > top->rss_bytes ? level : top;
    if (!is_real(first, top))
        return (RssGrowth){0};

    const RssLevel *arrival = first_to_reach(first, top, NEAR_TOP_PERCENT);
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
    int64_t program_ns = program_start_ns(selection, process);
    int64_t start_ns = MAX(selection_start_ns(selection), program_ns);
    int64_t end_ns = MAX(MIN(selection_end_ns(selection), process->end_ns), start_ns);
    int64_t settled_ns = program_ns + (int64_t)(STARTUP_END * (double)(end_ns - program_ns));
    RssLevels levels = rss_levels_new(&process->memory, start_ns, selection->to_ns);
    RssGrowth growth = judge(&levels, start_ns, end_ns - start_ns, settled_ns);
    vec_clear(&levels);
    if (growth.rise) {
        growth.program_start_ns = program_ns;
        growth.settled_ns = settled_ns;
    }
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
