#include "model/timeline_zones.h"

enum {
    EXAMPLE_COUNT = 6
};

void zone_index_update(ZoneIndex *index, const ZoneTrack *track)
{
    size_t depth = index->depth;
    for (size_t i = index->seen_count; i < track->zones.count; i++) {
        uint32_t parent = track->zones.items[i].parent;
        while (depth && *vec_last(&index->levels.items[depth - 1]) + 1 != parent)
            depth--;
        vec_extend_to(&index->levels, depth + 1);
        vec_push(&index->levels.items[depth], (uint32_t)i);
        depth++;
    }
    index->depth = depth;
    index->seen_count = track->zones.count;
}

void zone_index_clear(ZoneIndex *index)
{
    vec_each (level, &index->levels)
        vec_clear(level);
    vec_clear(&index->levels);
}

static int64_t length_ns(const Zone *zone)
{
    return zone->end_ns - zone->start_ns;
}

static ZoneGroup group_of(const Zone *zones, const uint32_t *members, size_t count)
{
    ZoneGroup group = {zones[*members].start_ns, zones[members[count - 1]].end_ns, count, *members};
    size_t probe_count = MIN(count, EXAMPLE_COUNT);
    for (size_t i = 1; i < probe_count; i++) {
        uint32_t probe = members[count * i / probe_count];
        if (length_ns(&zones[probe]) > length_ns(&zones[group.example]))
            group.example = probe;
    }
    return group;
}

ZoneGroups zone_index_groups(const ZoneIndex *index, const ZoneTrack *track, size_t depth,
                             const Grid *columns)
{
    const ZoneLevel *level = &index->levels.items[depth];
    const Zone *zones = track->zones.items;
    ZoneGroups groups = {0};
    size_t first = vec_partition_point(level, zone, zones[*zone].end_ns < columns->from_ns);
    while (first < level->count && zones[level->items[first]].start_ns < columns->to_ns) {
        const Zone *zone = &zones[level->items[first]];
        size_t end = first + 1;
        if (length_ns(zone) / 2 < columns->each_ns) {
            int64_t limit_ns = MIN(grid_merge_limit(columns, zone->end_ns), columns->to_ns);
            end = vec_gallop(level, end, next, zones[*next].end_ns < limit_ns);
        }
        vec_push(&groups, group_of(zones, level->items + first, end - first));
        first = end;
    }
    return groups;
}
