/* The stretches of one process's address space whose owner the agent has reported. They never
 * overlap. All zeroes is an empty map. */
#pragma once

#include "base/vec.h"
#include "record/journal.h"

typedef enum {
    REGION_PROGRAM,   /* the program asked for it itself */
    REGION_ALLOCATOR, /* its allocator did, to make blocks from */
    REGION_PROFILER,  /* the agent's own pages */
    REGION_COLLECTOR, /* a garbage collector's heap, and what it needs to manage that */
} RegionOwner;

typedef struct {
    uint64_t start;
    uint64_t end;
    RegionOwner owner;
    uint64_t stamp; /* the agent's, from when the call returned */

    /* Of the program's own. The pieces that a partial unmap leaves share all of these. */
    Backing backing;
    uint64_t serial; /* from 1, in order of the calls */
    int64_t time_ns;
    StackId stack;
    ThreadKey thread;
    uint32_t tid;
} Region;

typedef VEC(Region) Regions;

typedef struct {
    GTree *tree;           /* its keys are the regions */
    uint64_t latest_start; /* of the program's latest */
} RegionMap;

/* Replaces what it covers. It must not be empty. */
void region_map_add(RegionMap *map, const Region *region);

/* Cuts this stretch out of every region whose stamp is no later than the given one. */
void region_map_remove(RegionMap *map, uint64_t start, uint64_t end, uint64_t latest_stamp);

/* Takes the program's latest region for a collector's, if this thread made it and it has the size
 * by which the collector says that its heap has grown. */
void region_map_give_to_collector(RegionMap *map, uint32_t tid, uint64_t growth_bytes);

/* NULL if there is none. Good until the next change. */
const Region *region_map_find(const RegionMap *map, uint64_t address);

/* Appends them all, in order of address. */
void region_map_list(const RegionMap *map, Regions *regions);

/* Carries the stacks into a new segment. */
void region_map_carry(RegionMap *map, Journal *journal);

RegionMap region_map_copy(const RegionMap *map);
void region_map_clear(RegionMap *map);
