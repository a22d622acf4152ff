#include "formats/id_table.h"

void id_table_init(IdTable *table, size_t item_count)
{
    *table = (IdTable){0};
    vec_extend_to(&table->small, item_count + item_count / 2 + 1);
}

void id_table_clear(IdTable *table)
{
    vec_clear(&table->small);
    interner_clear(&table->large_ids);
    vec_clear(&table->large);
}

bool id_table_add(IdTable *table, uint64_t id, uint32_t index)
{
    if (id_table_find(table, id) != ID_UNKNOWN)
        return false;
    if (id < table->small.count) {
        table->small.items[id] = index + 1;
    } else {
        interner_add(&table->large_ids, &id, sizeof id, NULL);
        vec_push(&table->large, index);
    }
    return true;
}

uint32_t id_table_find_large(const IdTable *table, uint64_t id)
{
    uint32_t rank;
    return interner_find(&table->large_ids, &id, sizeof id, &rank) ? table->large.items[rank]
                                                                   : ID_UNKNOWN;
}
