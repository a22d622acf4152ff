#include "model/site_history.h"

#include "model/blocks.h"

typedef struct {
    const Selection *selection;
    Sites *sites;
    VEC(int64_t *) by_site; /* its changes in each step; NULL if it is not wanted */
    size_t step_count;
    int64_t start_ns;
    double steps_per_ns;
} Tally;

static size_t step_at(const Tally *tally, int64_t time_ns)
{
    double step = (double)(time_ns - tally->start_ns) * tally->steps_per_ns;
    return (uint32_t)CLAMP(step, 0, (double)(tally->step_count - 1));
}

static void add_heap(Tally *tally, const Heap *heap)
{
    const Selection *selection = tally->selection;
    const Recording *recording = selection->recording;
    /* As in blocks_in_use(), what was never freed stays once nothing runs any more. */
    int64_t end_ns = selection->reaches_end ? heap->exec_ns : recording_heap_end(recording, heap);
    BlockRange range = blocks_range(selection, heap);
    for (size_t i = range.first; i < range.end; i++) {
        const Block *block = &heap->blocks.items[i];
        int64_t gone_ns = MIN(end_ns, block->free_ns);
        size_t first = step_at(tally, block->alloc_ns);
        size_t end = gone_ns < selection->to_ns ? step_at(tally, gone_ns) : tally->step_count;
        if (first == end || !selection_has_block(selection, block))
            continue; /* most blocks come and go within a step */

        StackId stack = recording_origin(recording, block->allocated_by).stack;
        uint32_t site = sites_find(tally->sites, stack).index;
        int64_t *changes = site < tally->by_site.count ? tally->by_site.items[site] : NULL;
        if (!changes)
            continue;
        int64_t size_bytes = weight_of(recording, block).bytes.value;
        changes[first] += size_bytes;
        if (end < tally->step_count)
            changes[end] -= size_bytes;
    }
}

int64_t *site_history_new(const Selection *selection, Sites *sites, const SiteId *ids, size_t count,
                          size_t step_count)
{
    int64_t *levels = g_new0(int64_t, count * step_count);
    Tally tally = {
        selection, sites, .step_count = step_count, .start_ns = selection_start_ns(selection),
        .steps_per_ns = (double)step_count / (double)MAX(selection_duration_ns(selection), 1)};
    for (size_t i = 0; i < count; i++) {
        vec_extend_to(&tally.by_site, (size_t)ids[i].index + 1);
        tally.by_site.items[ids[i].index] = levels + i * step_count;
    }
    vec_each (heap, selection->heaps)
        add_heap(&tally, *heap);
    vec_clear(&tally.by_site);

    for (size_t i = 0; i < count * step_count; i++)
        levels[i] += i % step_count ? levels[i - 1] : 0;
    return levels;
}
