/* The live blocks of one process, by address. All zeroes is an empty table. */
#pragma once

#include "trace/record.h"

#include <stddef.h>

typedef struct {
    uint64_t address; /* never 0 */
    uint64_t serial;
    uint64_t size_bytes;
    int64_t time_ns;
    StackId stack;
    ThreadKey thread;
    uint32_t tid;
} LiveBlock;

typedef struct {
    LiveBlock *slots; /* an empty one has address 0 */
    size_t slot_count;
    size_t count;
} LiveTable;

/* The slot for this address. If it was not there, the slot's address is 0, and the caller must fill
 * it in before any other call. */
LiveBlock *live_table_claim(LiveTable *table, uint64_t address);

bool live_table_remove(LiveTable *table, uint64_t address, LiveBlock *removed);

LiveTable live_table_copy(const LiveTable *table);
void live_table_clear(LiveTable *table);
