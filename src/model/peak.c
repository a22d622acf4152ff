/* Replays all heaps in order of time, keeping one level for each. A fork then costs one copy of a
 * number, however many blocks it passes on.
 *
 * Each heap keeps the effect of every stride of its own events. While nothing else happens, the
 * replay takes a whole stride in one step. */
#include "model/peak.h"

#include "model/weight.h"

enum {
    STRIDE_EVENTS = 256
};

/* In the order in which those of one instant apply: a child starts with what its parent has after
 * the parent's own events. */
typedef enum {
    STEP_ALLOCATE,
    STEP_FREE,
    STEP_FREE_INHERITED,
    STEP_FORK,
    STEP_END,
} Step;

typedef struct {
    const Heap *heap;
    int64_t end_ns;
    size_t allocations; /* how many of each have been replayed */
    size_t frees;
    size_t inherited_frees;
    bool awaits_fork;
    uint64_t level_bytes; /* unsigned, so that absurd sizes merely wrap */

    Step next;
    int64_t next_ns; /* TIME_NEVER when there is nothing left */
} Replay;

static void offer(Replay *replay, Step step, int64_t time_ns)
{
    if (time_ns < replay->next_ns) {
        replay->next = step;
        replay->next_ns = time_ns;
    }
}

static void plan_next(Replay *replay)
{
    const Heap *heap = replay->heap;
    replay->next_ns = TIME_NEVER;
    if (replay->allocations < heap->blocks.count)
        offer(replay, STEP_ALLOCATE, heap->blocks.items[replay->allocations].alloc_ns);
    if (replay->frees < heap->frees.count)
        offer(replay, STEP_FREE, heap->blocks.items[heap->frees.items[replay->frees]].free_ns);
    if (replay->inherited_frees < heap->inherited_frees.count)
        offer(replay, STEP_FREE_INHERITED,
              heap->inherited_frees.items[replay->inherited_frees].time_ns);
    if (replay->awaits_fork)
        offer(replay, STEP_FORK, heap->start_ns);
    offer(replay, STEP_END, replay->end_ns);
}

static uint64_t bytes_of(const Recording *recording, const Block *block)
{
    return block ? (uint64_t)weight_of(recording, block).bytes.value : 0;
}

/* Returns the change in what the heap holds. */
static uint64_t take_step(const Recording *recording, const Replay *all, Replay *replay)
{
    const Heap *heap = replay->heap;
    uint64_t change = 0;
    switch (replay->next) {
    case STEP_ALLOCATE:
        change = bytes_of(recording, &heap->blocks.items[replay->allocations++]);
        break;
    case STEP_FREE:
        change = -bytes_of(recording, &heap->blocks.items[heap->frees.items[replay->frees++]]);
        break;
    case STEP_FREE_INHERITED: {
        uint64_t serial = heap->inherited_frees.items[replay->inherited_frees++].serial;
        change = -bytes_of(recording, heap_find_inherited(heap, serial));
        break;
    }
    case STEP_FORK:
        replay->awaits_fork = false;
        change = all[heap->parent->number].level_bytes;
        break;
    case STEP_END:
        /* The level stays, for a child whose fork is timed after this. */
        replay->end_ns = TIME_NEVER;
        return -replay->level_bytes;
    }
    replay->level_bytes += change;
    return change;
}

static void extend_strides(const Recording *recording, Heap *heap)
{
    const Block *blocks = heap->blocks.items;
    if (!blocks)
        return;
    size_t allocations = heap->strides.count ? vec_last(&heap->strides)->allocations : 0;
    size_t frees = heap->strides.count * STRIDE_EVENTS - allocations;
    while (allocations + frees + STRIDE_EVENTS <= heap->blocks.count + heap->frees.count) {
        HeapStride stride = {.top_bytes = INT64_MIN};
        for (int i = 0; i < STRIDE_EVENTS; i++) {
            const Block *freed =
                frees < heap->frees.count ? &blocks[heap->frees.items[frees]] : NULL;
            if (freed && (allocations == heap->blocks.count ||
                          freed->free_ns < blocks[allocations].alloc_ns)) {
                frees++;
                stride.last_ns = freed->free_ns;
                stride.change_bytes -= bytes_of(recording, freed);
            } else {
                stride.last_ns = blocks[allocations].alloc_ns;
                stride.change_bytes += bytes_of(recording, &blocks[allocations++]);
            }
            if ((int64_t)stride.change_bytes > stride.top_bytes) {
                stride.top_bytes = (int64_t)stride.change_bytes;
                stride.top_ns = stride.last_ns;
            }
        }
        stride.allocations = allocations;
        vec_push(&heap->strides, stride);
    }
}

/* The stride that the first of the queue is about to begin, if it ends before `limit_ns` and before
 * anything else happens; or NULL. */
static const HeapStride *find_clear_stride(Replay *const *queue, size_t count, int64_t limit_ns)
{
    const Replay *replay = queue[0];
    const Heap *heap = replay->heap;
    size_t events = replay->allocations + replay->frees;
    if (events % STRIDE_EVENTS || events / STRIDE_EVENTS >= heap->strides.count ||
        replay->awaits_fork)
        return NULL;

    limit_ns = MIN(limit_ns, replay->end_ns);
    if (replay->inherited_frees < heap->inherited_frees.count)
        limit_ns = MIN(limit_ns, heap->inherited_frees.items[replay->inherited_frees].time_ns);
    for (size_t child = 1; child < MIN(count, 3); child++)
        limit_ns = MIN(limit_ns, queue[child]->next_ns);
    const HeapStride *stride = &heap->strides.items[events / STRIDE_EVENTS];
    return stride->last_ns < limit_ns ? stride : NULL;
}

/* Returns the change in what the heap holds. */
static uint64_t take_stride(Replay *replay, const HeapStride *stride)
{
    replay->frees += STRIDE_EVENTS - (stride->allocations - replay->allocations);
    replay->allocations = stride->allocations;
    replay->level_bytes += stride->change_bytes;
    return stride->change_bytes;
}

static bool comes_before(const Replay *a, const Replay *b)
{
    if (a->next_ns != b->next_ns)
        return a->next_ns < b->next_ns;
    return a->heap->number < b->heap->number;
}

/* Restores a binary min-heap in which only queue[at] may be too late for its place. */
static void sift_down(Replay **queue, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && comes_before(queue[child + 1], queue[child]))
            child++;
        if (!comes_before(queue[child], queue[at]))
            break;
        Replay *moved = queue[at];
        queue[at] = queue[child];
        queue[child] = moved;
    }
}

bool peak_find(const Selection *selection, int64_t *peak_ns)
{
    const Recording *recording = selection->recording;
    size_t count = selection->heaps->count;
    if (!count)
        return false;

    g_auto(Arena) scratch = {0};
    Replay *all = arena_new(&scratch, Replay, count);
    Replay **queue = arena_new(&scratch, Replay *, count);
    for (size_t i = count; i-- > 0;) {
        Heap *heap = selection->heaps->items[i];
        extend_strides(recording, heap);
        all[i] = (Replay){.heap = heap,
                          .end_ns = recording_heap_end(recording, heap),
                          .awaits_fork = heap->parent != NULL};
        plan_next(&all[i]);
        queue[i] = &all[i];
        sift_down(queue, count, i);
    }

    uint64_t sum_bytes = 0;
    uint64_t peak_bytes = 0;
    for (int64_t now_ns = MAX(selection->from_ns, recording->start_ns); now_ns < selection->to_ns;
         now_ns = queue[0]->next_ns) {
        int64_t top_ns = now_ns;
        uint64_t drop_bytes = 0; /* from the level at that time to the last */
        while (queue[0]->next_ns <= now_ns) {
            Replay *replay = queue[0];
            bool is_selected = selection->has_process[replay->heap->process];
            bool is_past = replay->next_ns < now_ns;
            const HeapStride *stride =
                find_clear_stride(queue, count, is_past ? now_ns : selection->to_ns);
            if (stride && !is_past && is_selected) {
                top_ns = stride->top_ns;
                drop_bytes = (uint64_t)stride->top_bytes - stride->change_bytes;
            }
            uint64_t change =
                stride ? take_stride(replay, stride) : take_step(recording, all, replay);
            if (is_selected)
                sum_bytes += change;
            plan_next(replay);
            sift_down(queue, count, 0);
        }
        if (sum_bytes + drop_bytes > peak_bytes) {
            peak_bytes = sum_bytes + drop_bytes;
            *peak_ns = top_ns;
        }
    }
    return peak_bytes > 0;
}
