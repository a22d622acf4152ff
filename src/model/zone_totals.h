/* The zones of a selection, summed by name. */
#pragma once

#include "model/durations.h"
#include "model/zone_walk.h"

/* Times are clipped to the range. Durations are whole, and of the zones that begin in it. */
typedef struct {
    const char *name;
    int64_t total_ns; /* in which recursion counts once, as in the CPU time and the waits */
    int64_t self_ns;
    int64_t cpu_ns;
    int64_t wait_ns;
    int64_t unfinished_count;
    DurationRanks ranks;
    DurationSet durations;
} ZoneRow;

typedef struct {
    const char *file;
    uint32_t line;
    int64_t count;
} ZoneLocation;

/* An instance's owner is its ZoneTrack, and its subject the Zone. */
typedef struct {
    DurationBuckets histogram;
    Slowest slowest;
    VEC(ZoneLocation) locations; /* the most used first */
} ZoneDetail;

typedef struct {
    VEC(ZoneRow) rows; /* the longest first */
    bool knows_cpu;
    bool knows_waits;
    bool has_detail; /* a pattern or the zone filter has left one row */
    ZoneDetail detail;
} ZoneTotals;

/* `pattern`, which may be NULL, chooses names. */
ZoneTotals zone_totals_new(const Selection *selection, const GRegex *pattern);
void zone_totals_clear(ZoneTotals *totals);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ZoneTotals, zone_totals_clear)
