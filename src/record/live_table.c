#include "record/live_table.h"

#include <glib.h>

enum {
    MIN_SLOTS = 64
};

/* Blocks that are near each other are often allocated and freed together. Each run of 256 bytes
 * lands somewhere at random and keeps its order there, which saves most cache misses. */
static size_t home_of(const LiveTable *table, uint64_t address)
{
    uint64_t run = (address >> 8) * UINT64_C(0x9e3779b97f4a7c15) >> 24;
    return (run + (address >> 5 & 7)) & (table->slot_count - 1);
}

static LiveBlock *find_slot(const LiveTable *table, uint64_t address)
{
    size_t i = home_of(table, address);
    while (table->slots[i].address && table->slots[i].address != address)
        i = (i + 1) & (table->slot_count - 1);
    return &table->slots[i];
}

static void resize(LiveTable *table, size_t slot_count)
{
    LiveTable old = *table;
    table->slots = g_new0(LiveBlock, slot_count);
    table->slot_count = slot_count;
    for (size_t i = 0; i < old.slot_count; i++) {
        if (old.slots[i].address)
            *find_slot(table, old.slots[i].address) = old.slots[i];
    }
    g_free(old.slots);
}

LiveBlock *live_table_claim(LiveTable *table, uint64_t address)
{
    if (table->count * 2 >= table->slot_count)
        resize(table, MAX(MIN_SLOTS, table->slot_count * 2));
    LiveBlock *slot = find_slot(table, address);
    table->count += !slot->address;
    return slot;
}

bool live_table_remove(LiveTable *table, uint64_t address, LiveBlock *removed)
{
    LiveBlock *slot = table->count ? find_slot(table, address) : NULL;
    if (!slot || !slot->address)
        return false;
    *removed = *slot;
    table->count--;

    /* Closes the gap with each later block that a search would otherwise no longer reach. */
    size_t mask = table->slot_count - 1, gap = (size_t)(slot - table->slots);
    for (size_t i = (gap + 1) & mask; table->slots[i].address; i = (i + 1) & mask) {
        if (((i - home_of(table, table->slots[i].address)) & mask) >= ((i - gap) & mask)) {
            table->slots[gap] = table->slots[i];
            gap = i;
        }
    }
    table->slots[gap].address = 0;
    return true;
}

LiveTable live_table_copy(const LiveTable *table)
{
    LiveTable copy = *table;
    copy.slots = g_memdup2(table->slots, table->slot_count * sizeof *table->slots);
    return copy;
}

void live_table_clear(LiveTable *table)
{
    g_free(table->slots);
    *table = (LiveTable){0};
}
