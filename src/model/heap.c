#include "model/heap.h"

#include "base/error.h"

const Heap *heap_list_find_at(const HeapList *heaps, const Heap *last, int64_t time_ns)
{
    for (size_t i = last ? (size_t)last->number + 1 : 0; i-- > 0;) {
        const Heap *heap = heaps->items[i];
        if (heap->process == last->process && heap->start_ns <= time_ns)
            return heap;
    }
    return NULL;
}

Heap *heap_new(int64_t start_ns, uint64_t first_serial, const Heap *parent)
{
    Heap *heap = g_new0(Heap, 1);
    heap->start_ns = start_ns;
    heap->exec_ns = TIME_NEVER;
    heap->last_event_ns = -1;
    heap->parent = parent;
    heap->first_serial = first_serial;
    return heap;
}

void heap_destroy(Heap *heap)
{
    vec_clear(&heap->blocks);
    vec_clear(&heap->runs);
    vec_clear(&heap->frees);
    vec_clear(&heap->inherited_frees);
    vec_clear(&heap->groups);
    vec_clear(&heap->strides);
    event_index_clear(&heap->allocation_index);
    g_free(heap);
}

static bool advance(Heap *heap, int64_t time_ns, GError **error)
{
    if (time_ns <= heap->last_event_ns)
        return error_set(error, "the times of a process's heap events do not rise");
    heap->last_event_ns = time_ns;
    return true;
}

static inline bool append(Heap *heap, uint64_t serial, Block block, GError **error)
{
    if (serial < heap->next_serial || serial == UINT64_MAX)
        return error_set(error, "the serial numbers of a process's blocks do not rise");
    if (heap->blocks.count == UINT32_MAX)
        return error_set(error, "a process has more than %u blocks", UINT32_MAX);
    if (!advance(heap, block.alloc_ns, error))
        return false;

    if (serial != heap->next_serial || !heap->runs.count)
        vec_push(&heap->runs, (SerialRun){serial, heap->blocks.count});
    heap->next_serial = serial + 1;
    block.free_ns = TIME_NEVER;
    if (heap->blocks.count % BLOCKS_PER_GROUP == 0)
        vec_push(&heap->groups, (BlockGroup){0});
    vec_push(&heap->blocks, block);
    return true;
}

bool heap_carry(Heap *heap, uint64_t serial, Block block, GError **error)
{
    if (heap->carried_count != heap->blocks.count)
        return error_set(error, "a carried block follows an allocation");
    /* A checkpoint that spells out what was inherited leaves nothing to find in the parent. */
    if (block.alloc_ns <= heap->start_ns)
        heap->parent = NULL;
    if (!append(heap, serial, block, error))
        return false;
    heap->carried_count++;
    return true;
}

bool heap_allocate(Heap *heap, uint64_t serial, Block block, GError **error)
{
    if (serial < heap->first_serial)
        return error_set(error, "the serial numbers of a process's blocks do not rise");
    return append(heap, serial, block, error);
}

static inline Block *find_own(const Heap *heap, uint64_t serial)
{
    size_t next = vec_partition_point(&heap->runs, run, run->first_serial <= serial);
    if (!next)
        return NULL;
    const SerialRun *run = &heap->runs.items[next - 1];
    size_t end = next < heap->runs.count ? run[1].first_block : heap->blocks.count;
    uint64_t offset = serial - run->first_serial;
    return offset < end - run->first_block ? &heap->blocks.items[run->first_block + offset] : NULL;
}

bool heap_free(Heap *heap, uint64_t serial, int64_t time_ns, OriginId origin, GError **error)
{
    if (!advance(heap, time_ns, error))
        return false;

    Block *block = find_own(heap, serial);
    if (block && block->free_ns == TIME_NEVER) {
        block->free_ns = time_ns;
        block->freed_by = origin;
        uint32_t index = (uint32_t)(block - heap->blocks.items);
        vec_push(&heap->frees, index);
        BlockGroup *group = &heap->groups.items[index / BLOCKS_PER_GROUP];
        group->last_free_ns = time_ns;
        group->freed_count++;
    } else if (!block && heap->parent && serial < heap->first_serial) {
        vec_push(&heap->inherited_frees, (InheritedFree){serial, time_ns, origin});
    } else {
        heap->stray_free_count++;
    }
    return true;
}

size_t heap_first_block_from(const Heap *heap, int64_t time_ns)
{
    return vec_partition_point(&heap->blocks, block, block->alloc_ns < time_ns);
}

size_t heap_count_frees_before(const Heap *heap, int64_t time_ns)
{
    return vec_partition_point(&heap->frees, index, heap->blocks.items[*index].free_ns < time_ns) +
           vec_partition_point(&heap->inherited_frees, freed, freed->time_ns < time_ns);
}

static bool is_live(const Block *block, int64_t at_ns)
{
    return block->alloc_ns <= at_ns && at_ns < block->free_ns;
}

size_t heap_next_live(const Heap *heap, size_t first, size_t end, int64_t at_ns)
{
    for (size_t i = first; i < end;) {
        const BlockGroup *group = &heap->groups.items[i / BLOCKS_PER_GROUP];
        if (group->freed_count == BLOCKS_PER_GROUP && group->last_free_ns <= at_ns)
            i += BLOCKS_PER_GROUP - i % BLOCKS_PER_GROUP;
        else if (heap->blocks.items[i].free_ns <= at_ns)
            i++;
        else
            return i;
    }
    return end;
}

const Block *heap_find_inherited(const Heap *heap, uint64_t serial)
{
    for (; heap->parent; heap = heap->parent) {
        if (serial >= heap->parent->first_serial || !heap->parent->parent) {
            const Block *block = find_own(heap->parent, serial);
            return block && is_live(block, heap->start_ns) ? block : NULL;
        }
    }
    return NULL;
}

const Block *heap_find(const Heap *heap, uint64_t serial)
{
    const Block *block = find_own(heap, serial);
    return block ? block : heap_find_inherited(heap, serial);
}

void heap_visit_own(const Heap *heap, int64_t from_ns, int64_t at_ns, BlockVisitor visit,
                    void *context)
{
    size_t end = heap_first_block_from(heap, at_ns + 1);
    size_t first = heap_first_block_from(heap, from_ns);
    for (size_t i = first; (i = heap_next_live(heap, i, end, at_ns)) < end; i++)
        visit(context, heap, &heap->blocks.items[i]);
}

void heap_visit_inherited(const Heap *heap, int64_t from_ns, int64_t at_ns, BlockVisitor visit,
                          void *context)
{
    /* The ancestors' blocks that a descendant on the way down to `heap` has freed. */
    g_autoptr(GHashTable) gone = g_hash_table_new(NULL, NULL);

    for (const Heap *child = heap; child->parent; child = child->parent) {
        vec_each (freed, &child->inherited_frees) {
            if (freed->time_ns <= at_ns)
                g_hash_table_add(gone, (void *)heap_find_inherited(child, freed->serial));
        }
        bool any_gone = g_hash_table_size(gone) > 0;

        at_ns = child->start_ns;
        const Heap *owner = child->parent;
        size_t end = heap_first_block_from(owner, at_ns + 1);
        size_t first = heap_first_block_from(owner, from_ns);
        for (size_t i = first; (i = heap_next_live(owner, i, end, at_ns)) < end; i++) {
            const Block *block = &owner->blocks.items[i];
            if (!any_gone || !g_hash_table_contains(gone, block))
                visit(context, heap, block);
        }
    }
}
