/* The heading of a report on stacks. Lines are not escaped. */
#pragma once

#include "report/scale.h"

/* File, Build ID, comments, Type, Doc, Time and Duration. The array owns its lines. */
GPtrArray *legend_of_profile(const Profile *profile, const ReportOptions *options,
                             const Scale *scale);

/* Adds lines on those that are active. `filter` may be NULL. */
void legend_add_filters(GPtrArray *lines, const StackFilter *filter);

/* legend_of_profile() unless --compact-labels is given, which a picture ignores; then the active
 * filters, how much the graph's nodes account for, and what its `trim` says was dropped. */
GPtrArray *legend_of_graph(const Graph *graph, const ReportOptions *options, const Scale *scale,
                           bool is_picture);

/* For a terminal. */
void legend_print(const GPtrArray *lines, FILE *out);
