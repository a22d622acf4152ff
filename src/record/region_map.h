/* The stretches of one process's address space whose owner the agent has reported. They never
 * overlap. All zeroes is an empty map. */
#pragma once

#include "base/vec.h"
#include "trace/record.h"

typedef enum {
    REGION_PROGRAM,   /* the program asked for it itself */
    REGION_ALLOCATOR, /* its allocator did, to make blocks from */
    REGION_PROFILER,  /* the agent's own pages */
} RegionOwner;

typedef struct {
    uint64_t start;
    uint64_t end;
    RegionOwner owner;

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
    Regions regions;
} RegionMap;

/* Appends them all, in order of address. */
static inline void region_map_list(const RegionMap *map, Regions *regions)
{
    vec_append(regions, map->regions.items, map->regions.count);
}
