/* The call tree, for the page. */
#pragma once

#include "report/report.h"

/* JSON with a tree excerpt's "nodes", whose "function" is an index in "functions". `expanded` has
 * the ids of opened nodes, with dots between them. A pattern keeps the stacks that match it. */
bool report_calltree(const Profile *profile, const ReportOptions *options, FILE *out,
                     GError **error);
