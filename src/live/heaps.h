/* The live blocks of each process, and their sums. A freed block is forgotten.
 *
 * A child says a moment after the fork which heap it has inherited, and by then the parent may have
 * freed blocks or ended. So the last frees and the last heaps to end are kept, up to a limit. Past
 * it, the child's live heap is unknown until a checkpoint states it. */
#pragma once

#include "live/places.h"
#include "model/weight.h"

typedef struct Heaps Heaps;
typedef struct LiveHeap LiveHeap;

typedef struct {
    Weight allocated;
    Weight live;            /* in running processes */
    Weight left;            /* allocated and never freed by processes that have ended */
    uint32_t heap_count;    /* running */
    uint32_t unknown_count; /* those of them whose inheritance is not known */
    bool has_seen_any;
} HeapSums;

typedef enum {
    BLOCK_ALLOCATED,
    BLOCK_TAKEN_OVER, /* from a parent, or from the segment before */
    BLOCK_GONE,       /* freed, or ended with its heap */
    BLOCK_LEFT,       /* ended with the process that allocated it */
} BlockChange;

/* Hears of each block that joins or leaves the live ones, but not that a new segment drops them
 * all. `stack` is an id of the present segment. */
typedef void (*HeapWatcher)(void *context, BlockChange change, StackId stack, int64_t time_ns,
                            Weight weight);

/* It keeps the places' sums of bytes. */
Heaps *heaps_new(Places *places);
void heaps_free(Heaps *heaps);

void heaps_set_sampling(Heaps *heaps, const TraceSettings *settings);
void heaps_watch(Heaps *heaps, HeapWatcher watcher, void *context);
HeapSums heaps_sums(const Heaps *heaps);

/* Every LiveHeap is invalid after this. */
void heaps_begin_segment(Heaps *heaps, int64_t time_ns);

/* `parent` is the present heap of the process that it inherits from, or NULL. */
LiveHeap *heaps_start(Heaps *heaps, const TraceHeapStart *start, const LiveHeap *parent);

/* Blocks from this serial number on count as left behind. `heap` is invalid afterwards. */
void heaps_end(Heaps *heaps, LiveHeap *heap, int64_t time_ns, uint64_t first_left_serial);

bool heaps_add_event(Heaps *heaps, LiveHeap *heap, const TraceHeapEvent *event, GError **error);
bool heaps_add_carried(Heaps *heaps, LiveHeap *heap, const TraceHeapCarried *carried,
                       GError **error);
