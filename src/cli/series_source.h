/* The files of a rotated recording, as one source. Where files are missing it falls into stretches,
 * each with a Recording of its own. */
#pragma once

#include "model/measure.h"
#include "model/profile.h"
#include "model/selection.h"
#include "trace/join.h"

typedef struct {
    uint64_t id;
    TraceJoin *join;
    VEC(Recording *) recordings; /* by stretch; NULL until it is read */
} SeriesSource;

typedef VEC(SeriesSource *) SeriesSources;

/* A name stands for a series if it is one of its files, or was the -o of `record --rotate` or
 * `--last` and is no file: then it stands for the latest run. */
bool series_source_is_named(const char *name);

/* Adds the name's files to the source of their recording, which is appended if it is new. Returns
 * false if it stands for no series. Each source must be settled after the last call. */
bool series_source_gather(SeriesSources *sources, const char *name);

/* The same for names that must all be of one recording, which the caller then owns. */
SeriesSource *series_source_open(char *const *names, const char *verb, GError **error);

/* Fails if there are several names, unless each stands for a series. */
bool series_source_check_names(char *const *names, const char *verb, GError **error);

void series_source_free(SeriesSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeriesSource, series_source_free)

/* The stretch in which a range ends. It stays the source's. */
Recording *series_source_recording(SeriesSource *source, int64_t to_ns, GError **error);

/* Adds up the stretches, but takes levels from that one alone. */
Profile *series_source_profile(SeriesSource *source, const Filter *filter, Measure measure,
                               GError **error);

/* Frees the recordings, which are read again if they are needed. */
void series_source_release(SeriesSource *source);

/* Says which files were missing or repeated. */
void series_source_add_notes(const SeriesSource *source, Notes *notes);
