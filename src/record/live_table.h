/* The live blocks of one process, by address. All zeroes is an empty table. */
#pragma once

#include "base/vec.h"
#include "trace/record.h"

typedef struct {
    uint64_t address; /* never 0 */
    uint64_t serial;
    uint64_t size_bytes;
    int64_t time_ns;
    StackId stack;
    ThreadKey thread;
    uint32_t tid;
    uint32_t padding_bytes; /* what the allocator adds to a small block, if that is known */
} LiveBlock;

typedef struct {
    VEC(LiveBlock) blocks; /* one that is not in use has address 0 */
    VEC(uint32_t) next;    /* for each block, its successor in a bucket or among the unused */
    uint32_t *buckets;     /* these links are an index plus one, and 0 ends a chain */
    size_t bucket_count;
    uint32_t unused;
    uint32_t count; /* of the blocks in use */
} LiveTable;

/* The block at this address. If there was none, its address is 0, and the caller must fill it in
 * before any other call. */
LiveBlock *live_table_claim(LiveTable *table, uint64_t address);

bool live_table_remove(LiveTable *table, uint64_t address, LiveBlock *removed);

typedef struct {
    uint64_t addresses[8];
    size_t count;
} LiveForecast;

/* Says that this address will be claimed or removed after a dozen or more others. */
void live_table_prefetch(const LiveTable *table, LiveForecast *forecast, uint64_t address);

LiveTable live_table_copy(const LiveTable *table);
void live_table_clear(LiveTable *table);
