/* The blocks of one process while it runs one program.
 *
 * A forked heap does not copy its parent's blocks. It points to the parent, and lists those that it
 * has freed since. */
#pragma once

#include "model/event_sums.h"

#include <stdbool.h>
#include <stdint.h>

#define TIME_NEVER INT64_MAX
#define TIME_LATEST (TIME_NEVER - 1) /* after everything that did happen */

/* A thread and a stack: where an event came from. See Recording. */
typedef struct {
    uint32_t index;
} OriginId;

typedef struct {
    int64_t alloc_ns;
    int64_t free_ns; /* TIME_NEVER if this heap has not freed it */
    int64_t size_bytes;
    OriginId allocated_by;
    OriginId freed_by;
} Block;

_Static_assert(sizeof(Block) == 32, "an exact recording has tens of millions");

/* Blocks whose serial numbers follow each other, so that no block has to store its own. */
typedef struct {
    uint64_t first_serial;
    size_t first_block;
} SerialRun;

typedef struct {
    uint64_t serial;
    int64_t time_ns;
    OriginId origin;
} InheritedFree;

enum {
    BLOCKS_PER_GROUP = 32
};

/* What lets a search for live blocks pass over those that follow each other. */
typedef struct {
    int64_t last_free_ns;
    uint32_t freed_count;
} BlockGroup;

/* The effect of a fixed number of a heap's own events. See peak.c. */
typedef struct {
    size_t allocations; /* how many there have been by its end; the other events are frees */
    int64_t last_ns;
    uint64_t change_bytes;
    int64_t top_bytes; /* the highest level after any of them, over the level before them all */
    int64_t top_ns;
} HeapStride;

typedef struct Heap Heap;
struct Heap {
    uint32_t number;  /* its place among its HeapList, which is after its parent's */
    uint32_t process; /* an index into the recording's processes */
    int64_t start_ns;
    int64_t exec_ns;       /* when an exec ended it, or TIME_NEVER */
    int64_t last_event_ns; /* -1 before the first */
    const Heap *parent;    /* from which it was forked at `start_ns`, or NULL */
    uint64_t first_serial; /* lower ones are inherited or carried */
    uint64_t next_serial;

    VEC(Block) blocks;    /* in order of time */
    size_t carried_count; /* the first blocks, which are older than the first segment read */
    VEC(SerialRun) runs;
    VEC(uint32_t) frees;                /* indices of blocks, in order of time */
    VEC(InheritedFree) inherited_frees; /* in order of time */
    int64_t stray_free_count;           /* those that named no live block */

    /* Private. The last two are made as they are needed. */
    VEC(BlockGroup) groups;
    VEC(HeapStride) strides;
    EventIndex allocation_index;
};

/* All the heaps of one allocator: malloc, or a pool. */
typedef VEC(Heap *) HeapList;

/* The heap that the process of `last`, which may be NULL, had at `time_ns`; or NULL. */
const Heap *heap_list_find_at(const HeapList *heaps, const Heap *last, int64_t time_ns);

Heap *heap_new(int64_t start_ns, uint64_t first_serial, const Heap *parent);
void heap_destroy(Heap *heap);

/* Each fails if its event is out of order. */
bool heap_carry(Heap *heap, uint64_t serial, Block block, GError **error);
bool heap_allocate(Heap *heap, uint64_t serial, Block block, GError **error);
bool heap_free(Heap *heap, uint64_t serial, int64_t time_ns, OriginId origin, GError **error);

/* The index of the first block allocated at or after `time_ns`. */
size_t heap_first_block_from(const Heap *heap, int64_t time_ns);

/* How many blocks, own or inherited, were freed before `time_ns`. */
size_t heap_count_frees_before(const Heap *heap, int64_t time_ns);

/* The index of the first block from `first` that is not freed by `at_ns`; at most `end`. */
size_t heap_next_live(const Heap *heap, size_t first, size_t end, int64_t at_ns);

/* The block of an ancestor that `serial` names, if it was live at the fork; or NULL. */
const Block *heap_find_inherited(const Heap *heap, uint64_t serial);

/* The block that `serial` names, own or inherited; or NULL. */
const Block *heap_find(const Heap *heap, uint64_t serial);

typedef void (*BlockVisitor)(void *context, const Heap *holder, const Block *block);

/* Each visits the blocks allocated since `from_ns` that are live once everything up to and
 * including `at_ns` has happened, whether or not the heap has ended by then. */
void heap_visit_own(const Heap *heap, int64_t from_ns, int64_t at_ns, BlockVisitor visit,
                    void *context);
void heap_visit_inherited(const Heap *heap, int64_t from_ns, int64_t at_ns, BlockVisitor visit,
                          void *context);
