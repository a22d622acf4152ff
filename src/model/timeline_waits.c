/* Apart from stragglers, waits do not overlap. So the time waited before a moment is the sum of the
 * waits that start before it, less what is left of the last; and a column is a difference of two.
 */
#include "model/timeline_waits.h"

enum {
    BLOCK = 32,
    WIDE_COLUMNS = 3,
};

_Static_assert(offsetof(Wait, start_ns) == 0, "anchors read it");

void wait_index_clear(WaitIndex *index)
{
    vec_clear(&index->blocks);
    vec_clear(&index->stragglers);
    vec_clear(&index->anchors.list);
}

int64_t timeline_wait_end(const Recording *recording, uint32_t thread, const Wait *wait)
{
    if (wait->end_ns != TIME_NEVER)
        return wait->end_ns;
    return MAX(recording_thread_end(recording, thread), wait->start_ns);
}

static inline bool is_straggler(Waits waits, size_t i)
{
    return waits.items[i].end_ns >
           (i + 1 < waits.count ? waits.items[i + 1].start_ns : TIME_LATEST);
}

static inline void add_run(CauseSums *sums, const Recording *recording, Waits waits, size_t first,
                           size_t end)
{
    for (size_t i = first; i < end; i++) {
        const Wait *wait = &waits.items[i];
        if (!is_straggler(waits, i))
            sums->ns[recording_wait_scene(recording, wait)->cause] +=
                (uint64_t)(wait->end_ns - wait->start_ns);
    }
}

/* How many of the waits are as they were. An open one may have been closed in its place. */
static size_t count_unchanged(WaitIndex *index, Waits waits)
{
    size_t count = waits.count;
    if (waits.count != index->anchors.seen_count)
        count = anchors_advance(&index->anchors, waits.items, sizeof(Wait), waits.count).index;
    vec_each (straggler, &index->stragglers) {
        if (straggler->is_open && waits.items[straggler->index].end_ns != TIME_NEVER)
            return MIN(count, straggler->index);
    }
    return count;
}

static void update(WaitIndex *index, const Recording *recording, Waits waits)
{
    size_t unchanged = count_unchanged(index, waits);
    index->stragglers.count =
        vec_partition_point(&index->stragglers, straggler, straggler->index < unchanged);
    index->blocks.count = MIN(index->blocks.count, unchanged / BLOCK + 1);
    vec_extend_to(&index->blocks, (size_t)1);

    for (size_t first = (index->blocks.count - 1) * BLOCK; first < waits.count; first += BLOCK) {
        size_t end = MIN(first + BLOCK, waits.count);
        for (size_t i = MAX(first, unchanged); i < end; i++) {
            if (is_straggler(waits, i))
                vec_push(&index->stragglers, (Straggler){i, waits.items[i].end_ns == TIME_NEVER});
        }
        CauseSums sums = *vec_last(&index->blocks);
        add_run(&sums, recording, waits, first, end);
        if (end - first == BLOCK)
            vec_push(&index->blocks, sums);
    }
}

static void offer_wide(WaitColumns *out, const Grid *columns, const Wait *wait, int64_t end_ns)
{
    bool is_new = !out->wide.count || *vec_last(&out->wide) != wait;
    if (is_new && (end_ns - wait->start_ns) / WIDE_COLUMNS >= columns->each_ns &&
        out->wide.count < columns->count)
        vec_push(&out->wide, wait);
}

static void add_orderly(WaitColumns *out, const WaitIndex *index, const Recording *recording,
                        Waits waits, const Grid *columns)
{
    CauseSums started = {0}; /* of the first `count` waits */
    CauseSums previous = {0};
    size_t count = 0;
    for (size_t edge = 0; edge <= columns->count; edge++) {
        int64_t edge_ns = MAX(grid_edge(columns, edge), recording->start_ns);
        size_t end = vec_gallop(&waits, count, wait, wait->start_ns < edge_ns);
        if (end / BLOCK > count / BLOCK) {
            started = index->blocks.items[end / BLOCK];
            count = end / BLOCK * BLOCK;
        }
        add_run(&started, recording, waits, count, end);
        count = end;

        CauseSums before = started;
        if (count && waits.items[count - 1].end_ns > edge_ns && !is_straggler(waits, count - 1)) {
            const Wait *last = &waits.items[count - 1];
            before.ns[recording_wait_scene(recording, last)->cause] -=
                (uint64_t)(last->end_ns - edge_ns);
            offer_wide(out, columns, last, last->end_ns);
        }
        for (size_t cause = 0; edge && cause < WAIT_CAUSE_COUNT; cause++)
            out->ns[(edge - 1) * WAIT_CAUSE_COUNT + cause] = before.ns[cause] - previous.ns[cause];
        previous = before;
    }
}

static void add_straggler(WaitColumns *out, const Recording *recording, uint32_t thread,
                          const Wait *wait, const Grid *columns)
{
    int64_t end_ns = timeline_wait_end(recording, thread, wait);
    int64_t at_ns = MAX(wait->start_ns, MAX(columns->from_ns, recording->start_ns));
    int64_t stop_ns = MIN(end_ns, columns->to_ns);
    if (at_ns >= stop_ns)
        return;
    offer_wide(out, columns, wait, end_ns);
    size_t cause = recording_wait_scene(recording, wait)->cause;
    for (size_t column = grid_at(columns, at_ns); at_ns < stop_ns; column++) {
        int64_t next_ns = MIN(grid_edge(columns, column + 1), stop_ns);
        out->ns[column * WAIT_CAUSE_COUNT + cause] += (uint64_t)(next_ns - at_ns);
        at_ns = next_ns;
    }
}

WaitColumns wait_columns_new(WaitIndex *index, Recording *recording, uint32_t thread,
                             const Grid *columns)
{
    WaitColumns out = {.ns = g_new0(uint64_t, (columns->count + 1) * WAIT_CAUSE_COUNT)};
    Waits waits = recording_waits(recording, thread, INT64_MIN, TIME_NEVER);
    if (!waits.count)
        return out;
    update(index, recording, waits);
    add_orderly(&out, index, recording, waits, columns);
    vec_each (straggler, &index->stragglers)
        add_straggler(&out, recording, thread, &waits.items[straggler->index], columns);
    return out;
}

void wait_columns_clear(WaitColumns *waits)
{
    g_clear_pointer(&waits->ns, g_free);
    vec_clear(&waits->wide);
}
