/* The call graph or call tree in Graphviz's language, in the form that pprof gives it. */
#pragma once

#include "report/report.h"

void report_dot(const Profile *profile, const ReportOptions *options, FILE *out);

/* The same, as Graphviz draws it in a format such as "svg". */
bool report_drawing(const Profile *profile, const ReportOptions *options, const char *format,
                    FILE *out, GError **error);
