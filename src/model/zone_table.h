/* What a program says of its own work: zones, fibers, frame marks, plots and labels. Fields are for
 * reading, after zone_table_settle(). */
#pragma once

#include "model/recording.h"
#include "model/thread_labels.h"

#define ZONE_SITE_LIMIT (1 << 30)

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t parent;            /* its index in the track plus one; 0 for none */
    uint32_t site : 30;         /* an index into the table's sites */
    uint32_t is_carried : 1;    /* the trace does not have its beginning, so it is not counted */
    uint32_t is_unfinished : 1; /* it ends only with its thread, its program or the trace */
} Zone;

_Static_assert(sizeof(Zone) == 24, "a recording may have tens of millions");

typedef struct {
    int64_t time_ns;
    int64_t value;
    const char *text; /* NULL if it has a value */
    uint32_t zone;    /* its index in the track */
} ZoneNote;

/* From the zone with this index on, a track's zones began on this thread. */
typedef struct {
    uint32_t first_zone;
    uint32_t thread;
} ZoneStarter;

/* A stretch for which a thread ran a track. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t thread;
} ZoneRun;

typedef struct ZonePage ZonePage;

/* The zones of one thread, or of one fiber. */
typedef struct {
    uint32_t process;
    uint32_t fiber;   /* 0 for a thread's own */
    const char *name; /* of a fiber; may be "" */
    VEC(Zone) zones;  /* in order of beginning, so each comes before those inside it */
    VEC(ZoneStarter) starters;
    VEC(ZoneNote) notes; /* by zone, and then by time */
    VEC(ZoneRun) runs; /* in order, and apart. A thread's own zones go on while it runs a fiber. */

    /* Private. */
    uint32_t innermost; /* the open zone's index plus one */
    uint32_t depth;
    uint32_t restated_count; /* the open zones that this segment has told of */
    uint32_t restated_segment;
    int64_t last_ns;
    bool has_late_notes;
    VEC(ZonePage) pages;
} ZoneTrack;

typedef struct {
    FrameId frame;
    uint32_t name; /* an index into the table's names */
} ZoneSite;

typedef struct {
    int64_t time_ns;
    ZoneTrack *fiber; /* NULL for the thread itself */
} FiberSwitch;

typedef struct {
    ZoneTrack *own; /* may be NULL */
    VEC(FiberSwitch) switches;
} ZoneThread;

typedef struct {
    int64_t time_ns;
    double value; /* of a plot */
    uint32_t thread;
} SeriesPoint;

/* The frame marks, or the plotted values, of one name in all processes. */
typedef struct {
    const char *name;
    VEC(SeriesPoint) points; /* in order of time */
    bool has_late_points;
} Series;

typedef struct {
    VEC(Series) series;
    Interner keys;
} SeriesList;

struct ZoneTable {
    VEC(ZoneTrack *) tracks;
    VEC(ZoneSite) sites;
    Interner names;
    SeriesList frames;
    SeriesList plots;
    ThreadLabels labels;
    int64_t stray_count; /* ends and notes for which no zone was open */

    /* Private. */
    VEC(ZoneThread) threads;
    VEC(uint32_t) frame_sites; /* by frame: its site's index plus one */
    Interner fiber_keys;
    VEC(ZoneTrack *) fibers; /* in the order of their keys */
};

/* Takes in a record of its kinds, and makes the table if the recording has none yet. */
bool zone_table_add(Recording *recording, const TraceRecord *record, GError **error);
bool zone_table_add_event(Recording *recording, const TraceZoneEvent *event, GError **error);

/* Brings the table, if there is one, up to date with the records so far: it names the sites, ends
 * what is still open, and puts things in order. selection_new() calls it. */
void zone_table_settle(Recording *recording);

void zone_table_free(ZoneTable *table);

static inline bool zone_table_has_zones(const Recording *recording)
{
    return recording->zones && recording->zones->sites.count;
}

static inline const char *zone_table_name(const ZoneTable *table, uint32_t name)
{
    return interner_get(&table->names, name);
}

static inline uint32_t zone_table_name_of(const ZoneTable *table, const Zone *zone)
{
    return table->sites.items[zone->site].name;
}

const FrameSymbol *zone_table_symbol(const Recording *recording, uint32_t site);

/* The thread on which the zone with this index began. */
static inline uint32_t zone_track_thread(const ZoneTrack *track, size_t zone)
{
    if (track->starters.count == 1)
        return track->starters.items[0].thread;
    size_t count = vec_partition_point(&track->starters, starter, starter->first_zone <= zone);
    return track->starters.items[count - 1].thread;
}
