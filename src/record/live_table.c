#include "record/live_table.h"

enum {
    MIN_BUCKETS = 256,
    BUCKETS_PER_BLOCK = 4
};

/* Programs allocate and free their way through memory. Each 64 KiB of it lands somewhere at random
 * and keeps its order there, so the table is walked as the heap is, with few cache misses. Chains,
 * unlike probing, do not suffer where two such stretches overlap. */
static uint32_t *bucket_of(const LiveTable *table, uint64_t address)
{
    uint64_t stretch = (address >> 16) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return &table->buckets[(stretch + (address >> 4)) & (table->bucket_count - 1)];
}

/* The link to the block at this address, or the end of its chain. */
static uint32_t *find_link(const LiveTable *table, uint64_t address)
{
    uint32_t *link = bucket_of(table, address);
    while (*link && table->blocks.items[*link - 1].address != address)
        link = &table->next.items[*link - 1];
    return link;
}

/* Adds one unused block, to a table that has none. */
static void grow(LiveTable *table)
{
    if (table->blocks.count * BUCKETS_PER_BLOCK >= table->bucket_count) {
        table->bucket_count = MAX(MIN_BUCKETS, 2 * table->bucket_count);
        g_free(table->buckets);
        table->buckets = g_new0(uint32_t, table->bucket_count);
        for (uint32_t i = 0; i < table->blocks.count; i++) {
            uint32_t *bucket = bucket_of(table, table->blocks.items[i].address);
            table->next.items[i] = *bucket;
            *bucket = i + 1;
        }
    }
    g_assert(table->blocks.count < UINT32_MAX);
    vec_push(&table->blocks, (LiveBlock){0});
    vec_push(&table->next, 0);
    table->unused = (uint32_t)table->blocks.count;
}

LiveBlock *live_table_claim(LiveTable *table, uint64_t address)
{
    if (!table->unused)
        grow(table);
    uint32_t *link = find_link(table, address);
    if (!*link) {
        *link = table->unused;
        table->unused = table->next.items[*link - 1];
        table->next.items[*link - 1] = 0;
        table->count++;
    }
    return &table->blocks.items[*link - 1];
}

bool live_table_remove(LiveTable *table, uint64_t address, LiveBlock *removed)
{
    uint32_t *link = table->buckets ? find_link(table, address) : NULL;
    if (!link || !*link)
        return false;
    uint32_t index = *link - 1;
    *removed = table->blocks.items[index];
    table->blocks.items[index].address = 0;
    *link = table->next.items[index];
    table->next.items[index] = table->unused;
    table->unused = index + 1;
    table->count--;
    return true;
}

/* Asks for the bucket now, and some calls later, when that has come, for the block in it. */
void live_table_prefetch(const LiveTable *table, LiveForecast *forecast, uint64_t address)
{
    if (!table->buckets)
        return;
    __builtin_prefetch(bucket_of(table, address), 1);
    uint64_t *earlier = &forecast->addresses[forecast->count++ % G_N_ELEMENTS(forecast->addresses)];
    uint32_t index = MAX(*bucket_of(table, *earlier), 1) - 1;
    *earlier = address;
    __builtin_prefetch(&table->blocks.items[index].address, 1);
    __builtin_prefetch(&table->blocks.items[index].padding_bytes, 1);
    __builtin_prefetch(&table->next.items[index], 1);
}

LiveTable live_table_copy(const LiveTable *table)
{
    LiveTable copy = {
        .buckets = g_memdup2(table->buckets, table->bucket_count * sizeof *table->buckets),
        .bucket_count = table->bucket_count,
        .unused = table->unused,
        .count = table->count,
    };
    vec_append(&copy.blocks, table->blocks.items, table->blocks.count);
    vec_append(&copy.next, table->next.items, table->next.count);
    return copy;
}

void live_table_clear(LiveTable *table)
{
    vec_clear(&table->blocks);
    vec_clear(&table->next);
    g_free(table->buckets);
    *table = (LiveTable){0};
}
