/* Sources that add up: all that a report is about, or all of its base.
 *
 * Profiles are summed as they are read. What a trace adds depends on the measure and the filter, so
 * traces are kept apart until those are known. */
#pragma once

#include "cli/series_source.h"
#include "formats/import.h"
#include "model/measure.h"

typedef struct {
    const char *name;
    GBytes *fetched;      /* the body of a URL, until it is read */
    bool is_trace;        /* known once the group has been read */
    Recording *recording; /* a trace that is one file of several is read when it is needed */
    SeriesSource *series; /* in place of that, for all the files of a rotated recording */
} Source;

/* All zeroes is an empty group. */
typedef struct {
    VEC(Source) sources;
    size_t trace_count;
    Profile *imported; /* the sum of the others; NULL if there are none */
} SourceGroup;

typedef struct {
    Measure measure;
    const Filter *filter;
    bool uses_go_names; /* waits are to be added to Go's contentions and delay */
    bool is_last;       /* the group may give up what it holds */
} SourceQuery;

/* Whether `name` is a regular file that begins so. It takes nothing from a pipe. */
bool source_file_has_magic(const char *name, const char *magic);

bool source_group_read(SourceGroup *group, ImportTextOptions options, GError **error);

/* The sum of all, as a profile of the caller's own. */
Profile *source_group_profile(SourceGroup *group, const SourceQuery *query, GError **error);

void source_group_clear(SourceGroup *group);
