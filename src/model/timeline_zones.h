/* The zones of a thread or fiber, by depth. Those of one depth follow each other in time. */
#pragma once

#include "model/timeline_grid.h"
#include "model/zone_table.h"

typedef VEC(uint32_t) ZoneLevel; /* indices into the track */

/* All zeroes is an empty one. */
typedef struct {
    VEC(ZoneLevel) levels;
    size_t seen_count;
    size_t depth; /* of the last zone seen, plus one */
} ZoneIndex;

void zone_index_update(ZoneIndex *index, const ZoneTrack *track);
void zone_index_clear(ZoneIndex *index);

/* One zone, or several that are too narrow to tell apart. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    size_t count;
    uint32_t example; /* the index of one of them, and likely a long one */
} ZoneGroup;

typedef VEC(ZoneGroup) ZoneGroups;

/* Those of one depth that reach into the range. */
ZoneGroups zone_index_groups(const ZoneIndex *index, const ZoneTrack *track, size_t depth,
                             const Grid *columns);
