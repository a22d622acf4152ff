/* Values and percentages, spelled as pprof spells them. */
#pragma once

#include "model/graph.h"
#include "report/report.h"

/* A unit that we do not know is copied into it, so it needs escaping as any text of a profile. */
typedef struct {
    char text[112];
} ScaleText;

/* How one report shows the profile's chosen values. Its text is borrowed. */
typedef struct {
    const char *from;
    const char *to; /* a unit; or "auto" or "minimum", which suit each value */
    double ratio;   /* from --divide-by */
    int64_t whole;  /* what percentages are of, divided already under --mean */
} Scale;

Scale scale_new(const Profile *profile, const ReportOptions *options);

/* Replaces "minimum", the default, with one unit that suits all the graph's nodes: one in which the
 * smallest is at least 0.01 or, `for_integers`, at least 1. */
void scale_fit(Scale *scale, const Graph *graph, bool for_integers);

/* After --divide-by, and still in the profile's unit. */
int64_t scale_divide(const Scale *scale, int64_t value);

/* "1.50MB", "20ms", "0"; after --divide-by. */
ScaleText scale_text(const Scale *scale, int64_t value);

/* The same for any value, such as a label's. */
ScaleText scale_label(int64_t value, const char *from, const char *to);

/* The number in that text. `unit`, which may be NULL, gets what follows it: static text, or `to`.
 */
double scale_convert(int64_t value, const char *from, const char *to, const char **unit);

/* "  100%", "12.50%", " 0.25%": six columns if it fits, and no sign. */
ScaleText scale_percent(int64_t part, int64_t whole);
