/* The named pools of a recording. Each is a heap for every program that used it. */
#pragma once

#include "model/recording.h"

typedef struct {
    const char *name;
    HeapList heaps;
    GHashTable *latest; /* private: by the index of a process, its last heap */
} Pool;

struct PoolTable {
    VEC(Pool) pools;     /* in order of first use */
    GHashTable *by_name; /* private: from a kept name to its index plus one */
};

/* Takes in a record of its kinds, and makes the table if the recording has none yet. */
bool pool_table_add(Recording *recording, const TraceRecord *record, GError **error);

/* Ends the heaps of the process with this index. */
void pool_table_exec(PoolTable *table, uint32_t process, int64_t time_ns);

/* Fails, with a list of the pools, if the recording has none of this name. */
const Pool *pool_table_find(const Recording *recording, const char *name, GError **error);

void pool_table_free(PoolTable *table);
