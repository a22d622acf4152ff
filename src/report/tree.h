/* Nodes with their callers and callees. */
#pragma once

#include "report/report.h"

void report_tree(const Profile *profile, const ReportOptions *options, FILE *out);

/* The same, untrimmed, for the nodes whose names match the options' pattern. Fails if none does. */
bool report_peek(const Profile *profile, const ReportOptions *options, FILE *out, GError **error);
