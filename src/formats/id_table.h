/* From the ids that a file gives its items to our indices. Most files count from 1, but an id may
 * be any number. */
#pragma once

#include "base/interner.h"

#define ID_UNKNOWN UINT32_MAX

typedef struct {
    VEC(uint32_t) small; /* by id: the index plus one */
    Interner large_ids;
    VEC(uint32_t) large; /* in the order of `large_ids` */
} IdTable;

void id_table_init(IdTable *table, size_t item_count);
void id_table_clear(IdTable *table);

/* False if the id is taken. */
bool id_table_add(IdTable *table, uint64_t id, uint32_t index);

uint32_t id_table_find_large(const IdTable *table, uint64_t id);

static inline uint32_t id_table_find(const IdTable *table, uint64_t id)
{
    return G_LIKELY(id < table->small.count) ? table->small.items[id] - 1
                                             : id_table_find_large(table, id);
}

static inline void id_table_prefetch(const IdTable *table, uint64_t id)
{
    if (G_LIKELY(id < table->small.count))
        __builtin_prefetch(&table->small.items[id]);
}
