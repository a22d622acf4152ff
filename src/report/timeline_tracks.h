/* What each kind of track shows of a range. */
#pragma once

#include "model/timeline_layout.h"

/* All zeroes but for the first fields is a new one. */
typedef struct {
    GString *json;
    Recording *recording;
    Timeline *timeline;
    Grid columns;
    int64_t first_lane;
    int64_t end_lane;
    bool has_cpu;
    bool has_waits;

    /* Items name these by their indices. */
    Interner texts;
    Interner sites; /* of zones: indices into the zone table's */
} TrackWriter;

/* Adds the members that depend on the kind to the open object. */
void timeline_tracks_write(TrackWriter *writer, const Track *track);
