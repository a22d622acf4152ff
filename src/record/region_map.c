#include "record/region_map.h"

#include <unistd.h>

/* Regions never overlap, so trimming one in place keeps this order. */
static int by_end(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    return COMPARE(((const Region *)a)->end, ((const Region *)b)->end);
}

static Region *region_of(GTreeNode *node)
{
    return node ? g_tree_node_key(node) : NULL;
}

static Region *first_ending_after(const RegionMap *map, uint64_t address)
{
    return map->tree ? region_of(g_tree_upper_bound(map->tree, &(Region){.end = address})) : NULL;
}

static GTreeNode *first_node(const RegionMap *map)
{
    return map->tree ? g_tree_node_first(map->tree) : NULL;
}

static void insert(RegionMap *map, const Region *region)
{
    if (!map->tree)
        map->tree = g_tree_new_full(by_end, NULL, g_free, NULL);
    g_tree_insert(map->tree, g_memdup2(region, sizeof *region), NULL);
}

static void cut_out(RegionMap *map, Region *region, uint64_t start, uint64_t end)
{
    Region below = *region;
    below.end = start;
    if (region->end > end)
        region->start = end;
    else
        g_tree_remove(map->tree, region);
    if (below.start < below.end)
        insert(map, &below);
}

void region_map_remove(RegionMap *map, uint64_t start, uint64_t end, uint64_t latest_stamp)
{
    for (uint64_t at = start; at < end;) {
        Region *region = first_ending_after(map, at);
        if (!region || region->start >= end)
            break;
        at = region->end;
        if (region->stamp <= latest_stamp)
            cut_out(map, region, start, end);
    }
}

void region_map_add(RegionMap *map, const Region *region)
{
    g_assert(region->start < region->end);
    region_map_remove(map, region->start, region->end, UINT64_MAX);
    insert(map, region);
    if (region->owner == REGION_PROGRAM)
        map->latest_start = region->start;
}

void region_map_give_to_collector(RegionMap *map, uint32_t tid, uint64_t growth_bytes)
{
    Region *region = first_ending_after(map, map->latest_start);
    if (region && region->start == map->latest_start && region->owner == REGION_PROGRAM &&
        region->tid == tid && region->backing == BACKING_ANONYMOUS &&
        region->end - region->start - growth_bytes < (uint64_t)getpagesize())
        region->owner = REGION_COLLECTOR;
}

const Region *region_map_find(const RegionMap *map, uint64_t address)
{
    const Region *region = first_ending_after(map, address);
    return region && region->start <= address ? region : NULL;
}

void region_map_list(const RegionMap *map, Regions *regions)
{
    for (GTreeNode *node = first_node(map); node; node = g_tree_node_next(node))
        vec_push(regions, *region_of(node));
}

void region_map_carry(RegionMap *map, Journal *journal)
{
    for (GTreeNode *node = first_node(map); node; node = g_tree_node_next(node))
        region_of(node)->stack = journal_carry(journal, region_of(node)->stack);
}

RegionMap region_map_copy(const RegionMap *map)
{
    RegionMap copy = {0};
    for (GTreeNode *node = first_node(map); node; node = g_tree_node_next(node))
        insert(&copy, region_of(node));
    return copy;
}

void region_map_clear(RegionMap *map)
{
    g_clear_pointer(&map->tree, g_tree_destroy);
}
