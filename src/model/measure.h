/* What can be asked of a recording. */
#pragma once

#include "trace/record.h"

#include <glib.h>

/* Those of one family follow each other, each count before its value. */
typedef enum {
    MEASURE_SAMPLES,
    MEASURE_CPU,
    MEASURE_WAITS,
    MEASURE_WAIT,
    MEASURE_WALL, /* it has no count, and its subject is the CPU as well */
    MEASURE_ALLOC_OBJECTS,
    MEASURE_ALLOC_SPACE,
    MEASURE_INUSE_OBJECTS,
    MEASURE_INUSE_SPACE,
    MEASURE_PEAK_OBJECTS,
    MEASURE_PEAK_SPACE,
    MEASURE_RESIDENT_SPACE, /* it has no count, and its subject is the heap as well */
    MEASURE_GC_ALLOC_OBJECTS,
    MEASURE_GC_ALLOC_SPACE,
    MEASURE_ZONE_CALLS,
    MEASURE_ZONE_TIME,
    MEASURE_COUNT,
} Measure;

typedef struct {
    const char *name;
    const char *unit; /* "count", "nanoseconds" or "bytes" */
    Subject subject;
    Measure family; /* the first of the measures that share a profile */
} MeasureInfo;

const MeasureInfo *measure_info(Measure measure);

bool measure_parse(const char *name, Measure *measure, GError **error);
