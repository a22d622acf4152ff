#include "model/measure.h"

#include "base/error.h"

static const MeasureInfo MEASURES[MEASURE_COUNT] = {
    [MEASURE_SAMPLES] = {"samples", "count", SUBJECT_CPU, MEASURE_SAMPLES},
    [MEASURE_CPU] = {"cpu", "nanoseconds", SUBJECT_CPU, MEASURE_SAMPLES},
    [MEASURE_WAITS] = {"waits", "count", SUBJECT_WAIT, MEASURE_WAITS},
    [MEASURE_WAIT] = {"wait", "nanoseconds", SUBJECT_WAIT, MEASURE_WAITS},
    [MEASURE_WALL] = {"wall", "nanoseconds", SUBJECT_WAIT, MEASURE_WALL},
    [MEASURE_ALLOC_OBJECTS] = {"alloc_objects", "count", SUBJECT_HEAP, MEASURE_ALLOC_OBJECTS},
    [MEASURE_ALLOC_SPACE] = {"alloc_space", "bytes", SUBJECT_HEAP, MEASURE_ALLOC_OBJECTS},
    [MEASURE_INUSE_OBJECTS] = {"inuse_objects", "count", SUBJECT_HEAP, MEASURE_ALLOC_OBJECTS},
    [MEASURE_INUSE_SPACE] = {"inuse_space", "bytes", SUBJECT_HEAP, MEASURE_ALLOC_OBJECTS},
    [MEASURE_PEAK_OBJECTS] = {"peak_objects", "count", SUBJECT_HEAP, MEASURE_PEAK_OBJECTS},
    [MEASURE_PEAK_SPACE] = {"peak_space", "bytes", SUBJECT_HEAP, MEASURE_PEAK_OBJECTS},
    [MEASURE_RESIDENT_SPACE] = {"resident_space", "bytes", SUBJECT_MEMORY, MEASURE_RESIDENT_SPACE},
    [MEASURE_GC_ALLOC_OBJECTS] = {"gc_alloc_objects", "count", SUBJECT_GC,
                                  MEASURE_GC_ALLOC_OBJECTS},
    [MEASURE_GC_ALLOC_SPACE] = {"gc_alloc_space", "bytes", SUBJECT_GC, MEASURE_GC_ALLOC_OBJECTS},
    [MEASURE_ZONE_CALLS] = {"zone_calls", "count", SUBJECT_ZONES, MEASURE_ZONE_CALLS},
    [MEASURE_ZONE_TIME] = {"zone_time", "nanoseconds", SUBJECT_ZONES, MEASURE_ZONE_CALLS},
};

const MeasureInfo *measure_info(Measure measure)
{
    return &MEASURES[measure];
}

bool measure_parse(const char *name, Measure *measure, GError **error)
{
    g_autofree char *spelled = g_strdelimit(g_strdup(name), "-", '_');
    g_autoptr(GString) known = g_string_new(NULL);
    for (Measure candidate = 0; candidate < MEASURE_COUNT; candidate++) {
        if (g_str_equal(spelled, MEASURES[candidate].name)) {
            *measure = candidate;
            return true;
        }
        g_string_append_printf(known, "%s%s", candidate ? ", " : "", MEASURES[candidate].name);
    }
    return error_set_usage(error, "'%s' is not a measure; choose from %s", name, known->str);
}
