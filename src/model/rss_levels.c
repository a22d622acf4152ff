#include "model/rss_levels.h"

#include "base/units.h"

enum {
    LEAST_SPIKE_BYTES = MIB,
    LEAST_SPIKE_PARTS = 100, /* of RSS */
    LEAST_JUMP_PARTS = 4,    /* of its height, at its first reading */
    MOST_SPIKE_LEVELS = 16,
    MOST_SPIKE_PARTS = 20, /* of the time, from the first reading of it to the last */
    /* RSS swings if spikes take one in so many cheap readings, which come at a fixed pace. */
    SWING_PARTS = 4,
};

static int compare_levels(const void *left, const void *right)
{
    const RssLevel *a = left, *b = right;
    int order = COMPARE(a->time_ns, b->time_ns);
    return order ? order : COMPARE(b->is_cheap, a->is_cheap);
}

/* A ledger takes what it lacks from the cheap reading before it. */
static RssLevels list_levels(Readings readings, Audits audits)
{
    RssLevels levels = {0};
    vec_each (reading, &readings) {
        const TraceMemory *counters = &reading->counters;
        vec_push(&levels,
                 (RssLevel){counters->time_ns, reading_rss_bytes(reading),
                            (int64_t)counters->peak_rss_bytes, counters->thread_count, true});
    }
    vec_each (audit, &audits)
        vec_push(&levels, (RssLevel){.time_ns = audit->ledger.time_ns,
                                     .rss_bytes = (int64_t)audit->ledger.rss_bytes});
    vec_sort(&levels, compare_levels);

    RssLevel before = {0};
    vec_each (level, &levels) {
        level->peak_bytes = MAX(MAX(level->peak_bytes, level->rss_bytes), before.peak_bytes);
        level->threads = level->threads ? level->threads : before.threads;
        before = *level;
    }
    return levels;
}

/* The index past a spike that begins at `first`; or `first`. A spike begins with a jump, and ends
 * with a fall to no lower than it came from. A reading on the way up is part of it. */
static size_t find_spike_end(const RssLevels *levels, size_t first, int64_t longest_ns)
{
    const RssLevel *items = levels->items;
    int64_t base_bytes = items[first - 1].rss_bytes, highest_bytes = 0;
    int64_t margin_bytes = MAX(LEAST_SPIKE_BYTES, base_bytes / LEAST_SPIKE_PARTS);
    size_t limit = MIN(levels->count, first + MOST_SPIKE_LEVELS + 1), found = first;
    for (size_t end = first + 1;
         end < limit && items[end - 1].time_ns - items[first].time_ns <= longest_ns; end++) {
        highest_bytes = MAX(highest_bytes, items[end - 1].rss_bytes);
        if (items[first].rss_bytes - base_bytes <= (highest_bytes - base_bytes) / LEAST_JUMP_PARTS)
            break;
        int64_t after_bytes = items[end].rss_bytes;
        if (items[end - 1].rss_bytes - after_bytes > margin_bytes &&
            base_bytes - after_bytes <= margin_bytes)
            found = end;
    }
    return found;
}

/* Nothing comes after the last levels to show whether they are a spike. They are taken for one if
 * they jump about as far as the others did. */
static void drop_last_spike(RssLevels *levels, int64_t height_bytes, int64_t longest_ns)
{
    const RssLevel *last = vec_last(levels);
    for (const RssLevel *level = last;
         level > levels->items && last->time_ns - level->time_ns <= longest_ns; level--) {
        int64_t jump_bytes = level->rss_bytes - level[-1].rss_bytes;
        if (jump_bytes > height_bytes / 2 &&
            (last->rss_bytes - level[-1].rss_bytes) / 2 < height_bytes) {
            levels->count = (size_t)(level - levels->items);
            return;
        }
    }
}

static RssLevels without_spikes(const RssLevels *all)
{
    int64_t longest_ns = (vec_last(all)->time_ns - all->items->time_ns) / MOST_SPIKE_PARTS;
    int64_t height_bytes = 0;
    RssLevels kept = {0};
    vec_push(&kept, all->items[0]);
    for (size_t i = 1; i < all->count; i++) {
        for (size_t end = find_spike_end(all, i, longest_ns); i < end; i++)
            height_bytes = MAX(height_bytes, all->items[i].rss_bytes - all->items[end].rss_bytes);
        vec_push(&kept, all->items[i]);
    }
    if (height_bytes)
        drop_last_spike(&kept, height_bytes, longest_ns);
    return kept;
}

RssLevels rss_levels_new(const MemoryHistory *history, int64_t from_ns, int64_t to_ns)
{
    Readings readings = memory_history_readings(history, from_ns, to_ns);
    RssLevels all = list_levels(readings, memory_history_audits(history, from_ns, to_ns));
    if (!all.count)
        return all;

    RssLevels kept = without_spikes(&all);
    size_t dropped_count = readings.count;
    vec_each (level, &kept)
        dropped_count -= level->is_cheap;
    if (dropped_count > MAX(1, readings.count / SWING_PARTS)) {
        vec_clear(&kept);
        return all;
    }
    vec_clear(&all);
    return kept;
}
