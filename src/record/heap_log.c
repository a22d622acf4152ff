#include "record/heap_log.h"

#include "base/units.h"
#include "trace/sampling.h"

#include <math.h>

enum {
    MAX_WAITING_FORKS = 1024
};
static const int64_t FORK_PATIENCE_NS = 5 * NS_PER_SECOND;

typedef struct {
    uint64_t id;
    ProcessKey parent;
    Heap heap;
} Fork;

static void fork_free(void *data)
{
    Fork *fork = data;
    live_table_clear(&fork->heap.live);
    region_map_clear(&fork->heap.regions);
    g_free(fork);
}

void heap_log_init(HeapLog *log, Journal *journal)
{
    log->journal = journal;
    log->forks = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, fork_free);
}

void heap_log_clear(HeapLog *log)
{
    g_hash_table_unref(log->forks);
}

static int64_t advance(Heap *heap, int64_t time_ns)
{
    return heap->last_ns = MAX(time_ns, heap->last_ns + 1);
}

/* False if no such fork waits. */
static bool inherit(HeapLog *log, Process *process, uint64_t fork_id, ProcessKey *parent)
{
    Fork *fork = process->program_number ? NULL : g_hash_table_lookup(log->forks, &fork_id);
    if (!fork)
        return false;
    *parent = fork->parent;
    process->heap = fork->heap;
    fork->heap = (Heap){0};
    g_hash_table_remove(log->forks, &fork_id);
    return true;
}

void heap_log_start_mappings(HeapLog *log, Process *process, uint64_t fork_id)
{
    /* A fork of a heap that is seen would bring blocks that the trace has not been told of. */
    const Fork *fork = g_hash_table_lookup(log->forks, &fork_id);
    if (fork && !fork->heap.is_seen)
        inherit(log, process, fork_id, &(ProcessKey){0});
}

void heap_log_start(HeapLog *log, Process *process, uint64_t fork_id, int64_t time_ns)
{
    Heap *heap = &process->heap;
    ProcessKey parent = {0};
    if (!inherit(log, process, fork_id, &parent) || !heap->is_seen) {
        parent = (ProcessKey){0};
        heap->is_seen = true;
        heap->next_serial = MAX(heap->next_serial, 1);
        advance(heap, time_ns);
    }
    journal_write(log->journal, TRACE_HEAP_START,
                  .heap_start = {process->key, heap->last_ns, heap->next_serial, parent});
}

static void write_free(HeapLog *log, Thread *thread, const LiveBlock *block, StackId stack,
                       int64_t time_ns)
{
    Heap *heap = &thread->process->heap;
    if (!heap->is_glibcs)
        size_census_remove(&heap->census, block->size_bytes + block->padding_bytes);
    TraceHeapEvent event = {.thread = thread->key,
                            .stack = stack,
                            .time_ns = advance(heap, time_ns),
                            .serial = block->serial,
                            .is_free = true};
    trace_write_heap_event(log->journal->writer, &event);
}

/* A block that is still at this address has been freed where no hook saw it. */
static LiveBlock *claim(HeapLog *log, Thread *thread, uint64_t address, int64_t time_ns)
{
    LiveBlock *slot = live_table_claim(&thread->process->heap.live, address);
    if (G_UNLIKELY(slot->address))
        write_free(log, thread, slot, (StackId){0}, time_ns);
    return slot;
}

static void count_towards_step(HeapLog *log, const LiveBlock *block)
{
    log->stepped_bytes +=
        (double)block->size_bytes / sampling_probability(block->size_bytes, log->interval_bytes);
    if (log->stepped_bytes < (double)log->step_bytes)
        return;
    log->stepped_bytes = fmod(log->stepped_bytes, (double)log->step_bytes);
    log->on_step(log->context, block->time_ns);
}

void heap_log_allocate(HeapLog *log, Thread *thread, uint64_t address, uint64_t size_bytes,
                       uint32_t padding_bytes, StackId stack, int64_t time_ns)
{
    heap_log_end_resize(log, thread, true, time_ns);
    Heap *heap = &thread->process->heap;
    LiveBlock *block = claim(log, thread, address, time_ns);
    *block = (LiveBlock){address, heap->next_serial++, size_bytes,  advance(heap, time_ns),
                         stack,   thread->key,         thread->tid, padding_bytes};
    if (!heap->is_glibcs)
        size_census_add(&heap->census, size_bytes + padding_bytes);

    TraceHeapEvent event = {thread->key, stack, block->time_ns, block->serial, size_bytes, false};
    trace_write_heap_event(log->journal->writer, &event);
    if (G_UNLIKELY(log->step_bytes))
        count_towards_step(log, block);
}

void heap_log_free(HeapLog *log, Thread *thread, uint64_t address, StackId stack, int64_t time_ns)
{
    LiveBlock block;
    if (live_table_remove(&thread->process->heap.live, address, &block))
        write_free(log, thread, &block, stack, time_ns);
}

void heap_log_begin_resize(HeapLog *log, Thread *thread, uint64_t address, StackId stack,
                           int64_t time_ns)
{
    heap_log_end_resize(log, thread, true, time_ns);
    live_table_remove(&thread->process->heap.live, address, &thread->resizing);
    thread->resizing_stack = stack;
}

void heap_log_end_resize(HeapLog *log, Thread *thread, bool succeeded, int64_t time_ns)
{
    LiveBlock *old = &thread->resizing;
    if (!old->address)
        return;
    if (succeeded)
        write_free(log, thread, old, thread->resizing_stack, time_ns);
    else
        *claim(log, thread, old->address, time_ns) = *old;
    old->address = 0;
}

void heap_log_fork(HeapLog *log, Process *parent, uint64_t fork_id, int64_t time_ns)
{
    if (!fork_id || g_hash_table_size(log->forks) >= MAX_WAITING_FORKS)
        return;
    advance(&parent->heap, time_ns);
    Fork *fork = g_new(Fork, 1);
    *fork = (Fork){fork_id, parent->key, parent->heap};
    fork->heap.live = live_table_copy(&parent->heap.live);
    fork->heap.regions = region_map_copy(&parent->heap.regions);
    g_hash_table_replace(log->forks, &fork->id, fork);
}

static gboolean has_expired(G_GNUC_UNUSED void *id, void *fork, void *now_ns)
{
    return ((Fork *)fork)->heap.last_ns + FORK_PATIENCE_NS < *(int64_t *)now_ns;
}

bool heap_log_expire_forks(HeapLog *log, int64_t now_ns)
{
    g_hash_table_foreach_remove(log->forks, has_expired, &now_ns);
    return g_hash_table_size(log->forks) > 0;
}

void heap_log_carry_forks(HeapLog *log)
{
    tasks_each (Fork, fork, log->forks) {
        region_map_carry(&fork->heap.regions, log->journal);
        vec_each (block, &fork->heap.live.blocks) {
            if (block->address)
                block->stack = journal_carry(log->journal, block->stack);
        }
    }
}

static int by_serial(const void *a, const void *b)
{
    return COMPARE((*(LiveBlock *const *)a)->serial, (*(LiveBlock *const *)b)->serial);
}

void heap_log_checkpoint(HeapLog *log, Process *process)
{
    Heap *heap = &process->heap;
    region_map_carry(&heap->regions, log->journal);
    if (!heap->is_seen)
        return;
    journal_write(log->journal, TRACE_HEAP_START,
                  .heap_start = {process->key, heap->last_ns, heap->next_serial, {0}});

    VEC(LiveBlock *) blocks = {0};
    vec_each (block, &heap->live.blocks) {
        if (block->address)
            vec_push(&blocks, block);
    }
    tasks_each (Thread, thread, process->threads) {
        if (!thread->resizing.address)
            continue;
        vec_push(&blocks, &thread->resizing);
        thread->resizing_stack = journal_carry(log->journal, thread->resizing_stack);
    }

    vec_sort(&blocks, by_serial);
    vec_each (entry, &blocks) {
        LiveBlock *block = *entry;
        block->stack = journal_carry(log->journal, block->stack);
        journal_write(log->journal, TRACE_HEAP_CARRIED,
                      .heap_carried = {process->key, block->serial, block->time_ns,
                                       block->size_bytes, block->stack, block->thread, block->tid});
    }
    vec_clear(&blocks);
}
