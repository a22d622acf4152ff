#include "model/blocks.h"

#include "model/peak.h"

enum {
    BLOCKS_PER_PAGE = 1 << 17
};

/* Passes on the blocks of selected threads. */
typedef struct {
    const Selection *selection;
    BlockVisitor visit;
    void *context;
} Sieve;

static void sift(void *context, const Heap *holder, const Block *block)
{
    const Sieve *sieve = context;
    if (selection_has_block(sieve->selection, block))
        sieve->visit(sieve->context, holder, block);
}

BlockRange blocks_range(const Selection *selection, const Heap *heap)
{
    if (!selection->has_process[heap->process])
        return (BlockRange){0};
    size_t first = heap_first_block_from(heap, selection->from_ns);
    size_t end = heap_first_block_from(heap, selection->to_ns);
    first = MAX(first, heap->carried_count);
    return (BlockRange){first, MAX(first, end)};
}

void blocks_allocated(const Selection *selection, BlockVisitor visit, void *context)
{
    Sieve sieve = {selection, visit, context};
    vec_each (heap, selection->heaps) {
        BlockRange range = blocks_range(selection, *heap);
        for (size_t i = range.first; i < range.end; i++)
            sift(&sieve, *heap, &(*heap)->blocks.items[i]);
    }
}

static void visit_running(Sieve *sieve, int64_t at_ns)
{
    const Selection *selection = sieve->selection;
    vec_each (item, selection->heaps) {
        const Heap *heap = *item;
        if (!selection->has_process[heap->process] ||
            at_ns >= recording_heap_end(selection->recording, heap))
            continue;
        heap_visit_own(heap, selection->from_ns, at_ns, sift, sieve);
        if (at_ns >= heap->start_ns)
            heap_visit_inherited(heap, selection->from_ns, at_ns, sift, sieve);
    }
}

/* Asks for the parent by its id, because a heap read from a checkpoint has no link to it. */
bool blocks_is_parent_selected(const Selection *selection, const Heap *heap)
{
    if (heap->parent)
        return selection->has_process[heap->parent->process];
    if (!heap->carried_count)
        return false;
    const Recording *recording = selection->recording;
    uint32_t parent_pid = recording->processes.items[heap->process].parent_pid;
    for (size_t i = 0; i < recording->processes.count; i++) {
        if (selection->has_process[i] && recording->processes.items[i].pid == parent_pid)
            return true;
    }
    return false;
}

static void visit_never_freed(Sieve *sieve)
{
    const Selection *selection = sieve->selection;
    vec_each (item, selection->heaps) {
        const Heap *heap = *item;
        if (!selection->has_process[heap->process] || heap->exec_ns != TIME_NEVER)
            continue;

        const Process *process = &selection->recording->processes.items[heap->process];
        int64_t from_ns = selection->from_ns;
        if (process->end_ns == TIME_NEVER || !blocks_is_parent_selected(selection, heap))
            heap_visit_inherited(heap, from_ns, TIME_LATEST, sift, sieve);
        else if (heap->carried_count) /* among which the inherited are older than the process */
            from_ns = MAX(from_ns, process->start_ns);
        heap_visit_own(heap, from_ns, TIME_LATEST, sift, sieve);
    }
}

void blocks_in_use(const Selection *selection, BlockVisitor visit, void *context)
{
    Sieve sieve = {selection, visit, context};
    if (selection->reaches_end)
        visit_never_freed(&sieve);
    else
        visit_running(&sieve, selection->to_ns - 1);
}

void blocks_at_peak(const Selection *selection, BlockVisitor visit, void *context)
{
    Sieve sieve = {selection, visit, context};
    int64_t peak_ns;
    if (peak_find(selection, &peak_ns))
        visit_running(&sieve, peak_ns);
}

typedef struct {
    const Recording *recording;
    const Heap *heap;
} HeapOf;

static void read_allocations(const void *context, size_t first, size_t end, EventSums *sums)
{
    const HeapOf *of = context;
    for (size_t i = first; i < end; i++) {
        const Block *block = &of->heap->blocks.items[i];
        Weight weight = weight_of(of->recording, block);
        event_sums_add(sums, block->allocated_by.index, weight.objects, weight.bytes);
    }
}

static void sum_allocated(const Selection *selection, BlockSumVisitor visit, void *context)
{
    g_auto(EventSums) sums = {0};
    vec_each (heap, selection->heaps) {
        BlockRange range = blocks_range(selection, *heap);
        EventSource source = {&(*heap)->allocation_index, BLOCKS_PER_PAGE, read_allocations,
                              &(HeapOf){selection->recording, *heap}};
        event_sums_add_run(&sums, &source, range.first, range.end);
        vec_each (sum, &sums) {
            OriginId origin = {sum->key};
            if (selection_has_origin(selection, origin))
                visit(context, *heap,
                      &(BlockSum){origin, sum->event_count, {sum->count, sum->value}});
        }
        event_sums_reset(&sums);
    }
}

typedef struct {
    const Recording *recording;
    BlockSumVisitor visit;
    void *context;
} Scales;

static void weigh(void *context, const Heap *holder, const Block *block)
{
    const Scales *scales = context;
    scales->visit(scales->context, holder,
                  &(BlockSum){block->allocated_by, 1, weight_of(scales->recording, block)});
}

void blocks_sum(const Selection *selection, BlockSet blocks, BlockSumVisitor visit, void *context)
{
    if (blocks == blocks_allocated && !selection->in_zone)
        sum_allocated(selection, visit, context);
    else
        blocks(selection, weigh, &(Scales){selection->recording, visit, context});
}

static void add_weight(void *total, const Heap *holder G_GNUC_UNUSED, const BlockSum *sum)
{
    weight_add(total, sum->weight);
}

Weight blocks_weigh(const Selection *selection, BlockSet blocks)
{
    Weight total = {0};
    blocks_sum(selection, blocks, add_weight, &total);
    return total;
}
