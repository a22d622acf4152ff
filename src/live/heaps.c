#include "live/heaps.h"

#include "base/error.h"
#include "model/value_limit.h"

enum {
    MAX_RECENT_FREES = 1 << 17,
    MAX_ENDED_HEAPS = 256,
    MAX_ENDED_BLOCKS = 1 << 19, /* in all but the last heap to end */
};

typedef struct {
    uint64_t serial;
    int64_t alloc_ns;
    int64_t size_bytes;
    StackId stack;
    bool is_freed;
} HeldBlock;

struct LiveHeap {
    uint64_t number;
    ProcessKey process;
    int64_t start_ns;
    int64_t last_event_ns;
    bool is_unknown;
    VEC(HeldBlock) blocks; /* by serial number; at most about half are freed */
    size_t freed_count;
};

typedef struct {
    uint64_t heap;
    int64_t free_ns;
    HeldBlock block;
} RecentFree;

struct Heaps {
    Places *places;
    TraceSettings sampling; /* only those that blocks are weighed by */
    HeapWatcher watcher;    /* may be NULL */
    void *context;
    int64_t segment_ns;
    HeapSums sums;
    uint64_t started_count;
    GHashTable *running; /* a set, which owns them */

    GQueue ended; /* newest first */
    size_t ended_blocks;
    VEC(RecentFree) frees; /* a ring */
    uint64_t free_count;
    int64_t forgotten_until_ns;
};

static void live_heap_free(void *data)
{
    LiveHeap *heap = data;
    vec_clear(&heap->blocks);
    g_free(heap);
}

Heaps *heaps_new(Places *places)
{
    Heaps *heaps = g_new0(Heaps, 1);
    heaps->places = places;
    heaps->running = g_hash_table_new_full(NULL, NULL, live_heap_free, NULL);
    return heaps;
}

void heaps_free(Heaps *heaps)
{
    heaps_begin_segment(heaps, 0);
    g_hash_table_unref(heaps->running);
    vec_clear(&heaps->frees);
    g_free(heaps);
}

void heaps_set_sampling(Heaps *heaps, const TraceSettings *settings)
{
    heaps->sampling.heap_mode = settings->heap_mode;
    heaps->sampling.heap_interval_bytes = settings->heap_interval_bytes;
}

void heaps_watch(Heaps *heaps, HeapWatcher watcher, void *context)
{
    heaps->watcher = watcher;
    heaps->context = context;
}

HeapSums heaps_sums(const Heaps *heaps)
{
    HeapSums sums = heaps->sums;
    sums.heap_count = g_hash_table_size(heaps->running);
    sums.has_seen_any = heaps->started_count > 0;
    return sums;
}

void heaps_begin_segment(Heaps *heaps, int64_t time_ns)
{
    heaps->segment_ns = time_ns;
    g_hash_table_remove_all(heaps->running);
    g_queue_clear_full(&heaps->ended, live_heap_free);
    heaps->ended_blocks = heaps->frees.count = heaps->free_count = 0;
    heaps->sums.live = (Weight){0};
    heaps->sums.unknown_count = 0;
}

static Weight weigh(const Heaps *heaps, const HeldBlock *block)
{
    return weight_under(&heaps->sampling,
                        &(Block){.alloc_ns = block->alloc_ns, .size_bytes = block->size_bytes});
}

static void count_in(Heaps *heaps, const HeldBlock *block, BlockChange change, int64_t time_ns)
{
    Weight weight = weigh(heaps, block);
    weight_add(&heaps->sums.live, weight);
    if (change == BLOCK_ALLOCATED)
        weight_add(&heaps->sums.allocated, weight);
    Place *place = places_of_stack(heaps->places, block->stack);
    place->live_bytes += (uint64_t)weight.bytes.value;
    places_list(heaps->places, place);
    if (heaps->watcher)
        heaps->watcher(heaps->context, change, block->stack, time_ns, weight);
}

/* Rounding must not leave a variance below zero, or one of nothing. */
static void subtract(Estimate *sum, Estimate term)
{
    estimate_add(sum, (Estimate){-term.value, -term.variance});
    if (sum->variance < 0 || !sum->value)
        sum->variance = 0;
}

static void count_out(Heaps *heaps, const HeldBlock *block, BlockChange change, int64_t time_ns)
{
    Weight weight = weigh(heaps, block);
    subtract(&heaps->sums.live.objects, weight.objects);
    subtract(&heaps->sums.live.bytes, weight.bytes);
    Place *place = places_of_stack(heaps->places, block->stack);
    place->live_bytes -= (uint64_t)weight.bytes.value;
    if (change == BLOCK_LEFT) {
        weight_add(&heaps->sums.left, weight);
        place->left_bytes += (uint64_t)weight.bytes.value;
    }
    if (heaps->watcher)
        heaps->watcher(heaps->context, change, block->stack, time_ns, weight);
}

static const LiveHeap *find_forked(const Heaps *heaps, const TraceHeapStart *start,
                                   const LiveHeap *present)
{
    if (present && present->start_ns <= start->time_ns)
        return present;
    for (const GList *link = heaps->ended.head; link; link = link->next) {
        const LiveHeap *heap = link->data;
        if (heap->process.number == start->inherited_from.number &&
            heap->start_ns <= start->time_ns)
            return heap;
    }
    return NULL;
}

static int by_serial(const void *a, const void *b)
{
    return COMPARE(((const HeldBlock *)a)->serial, ((const HeldBlock *)b)->serial);
}

static void inherit(Heaps *heaps, LiveHeap *heap, const LiveHeap *parent, uint64_t next_serial)
{
    vec_each (block, &parent->blocks) {
        if (!block->is_freed && block->serial < next_serial)
            vec_push(&heap->blocks, *block);
    }
    size_t sorted_count = heap->blocks.count;
    for (size_t age = 1; age <= heaps->frees.count; age++) {
        const RecentFree *recent =
            &heaps->frees.items[(heaps->free_count - age) % MAX_RECENT_FREES];
        if (recent->heap != parent->number)
            continue;
        if (recent->free_ns <= heap->start_ns)
            break;
        if (recent->block.serial < next_serial)
            vec_push(&heap->blocks, recent->block);
    }
    if (heap->blocks.count > sorted_count)
        vec_sort(&heap->blocks, by_serial);
    vec_each (block, &heap->blocks)
        count_in(heaps, block, BLOCK_TAKEN_OVER, heap->start_ns);
}

LiveHeap *heaps_start(Heaps *heaps, const TraceHeapStart *start, const LiveHeap *parent)
{
    LiveHeap *heap = g_new(LiveHeap, 1);
    *heap = (LiveHeap){++heaps->started_count, start->process, .start_ns = start->time_ns,
                       .last_event_ns = start->time_ns};
    g_hash_table_add(heaps->running, heap);
    if (!start->inherited_from.number)
        return heap;

    parent = find_forked(heaps, start, parent);
    if (parent)
        inherit(heaps, heap, parent, start->next_serial);
    heap->is_unknown = !parent || parent->is_unknown || heaps->forgotten_until_ns > start->time_ns;
    heaps->sums.unknown_count += heap->is_unknown;
    return heap;
}

void heaps_end(Heaps *heaps, LiveHeap *heap, int64_t time_ns, uint64_t first_left_serial)
{
    time_ns = MAX(time_ns, heap->last_event_ns + 1); /* as in recording_heap_end() */
    vec_each (block, &heap->blocks) {
        if (!block->is_freed)
            count_out(heaps, block, block->serial >= first_left_serial ? BLOCK_LEFT : BLOCK_GONE,
                      time_ns);
    }
    heaps->sums.unknown_count -= heap->is_unknown;
    g_hash_table_steal(heaps->running, heap);

    while (heaps->ended.length >= MAX_ENDED_HEAPS || heaps->ended_blocks > MAX_ENDED_BLOCKS) {
        LiveHeap *oldest = g_queue_pop_tail(&heaps->ended);
        heaps->ended_blocks -= oldest->blocks.capacity;
        live_heap_free(oldest);
    }
    g_queue_push_head(&heaps->ended, heap);
    heaps->ended_blocks += heap->blocks.capacity;
}

static void remember_free(Heaps *heaps, RecentFree recent)
{
    size_t slot = heaps->free_count++ % MAX_RECENT_FREES;
    vec_extend_to(&heaps->frees, slot + 1);
    heaps->forgotten_until_ns = MAX(heaps->forgotten_until_ns, heaps->frees.items[slot].free_ns);
    heaps->frees.items[slot] = recent;
}

static void squeeze(LiveHeap *heap)
{
    size_t kept = 0;
    vec_each (block, &heap->blocks) {
        if (!block->is_freed)
            heap->blocks.items[kept++] = *block;
    }
    heap->blocks.count = kept;
    heap->freed_count = 0;
}

static void release(Heaps *heaps, LiveHeap *heap, const TraceHeapEvent *event)
{
    size_t index = vec_partition_point(&heap->blocks, held, held->serial < event->serial);
    if (index == heap->blocks.count)
        return;
    HeldBlock *block = &heap->blocks.items[index];
    if (block->serial != event->serial || block->is_freed)
        return;

    count_out(heaps, block, BLOCK_GONE, event->time_ns);
    remember_free(heaps, (RecentFree){heap->number, event->time_ns, *block});
    block->is_freed = true;
    if (++heap->freed_count > heap->blocks.count / 2)
        squeeze(heap);
}

static bool hold(Heaps *heaps, LiveHeap *heap, const TraceHeapEvent *event, BlockChange change,
                 GError **error)
{
    if (event->size_bytes >= VALUE_LIMIT)
        return error_set(error, "a block is impossibly large");
    if (heap->blocks.count && event->serial <= vec_last(&heap->blocks)->serial)
        return error_set(error, "allocations are out of order");
    vec_push(&heap->blocks, (HeldBlock){event->serial, event->time_ns, (int64_t)event->size_bytes,
                                        event->stack, false});
    count_in(heaps, vec_last(&heap->blocks), change,
             change == BLOCK_ALLOCATED ? event->time_ns : heaps->segment_ns);
    return true;
}

bool heaps_add_event(Heaps *heaps, LiveHeap *heap, const TraceHeapEvent *event, GError **error)
{
    heap->last_event_ns = event->time_ns;
    if (!event->is_free)
        return hold(heaps, heap, event, BLOCK_ALLOCATED, error);
    release(heaps, heap, event);
    return true;
}

bool heaps_add_carried(Heaps *heaps, LiveHeap *heap, const TraceHeapCarried *carried,
                       GError **error)
{
    TraceHeapEvent event = {carried->thread, carried->stack,      carried->time_ns,
                            carried->serial, carried->size_bytes, false};
    return hold(heaps, heap, &event, BLOCK_TAKEN_OVER, error);
}
