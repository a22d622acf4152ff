/* The reports on source lines and instructions. Each needs a pattern. */
#pragma once

#include "report/report.h"

bool report_list(const Profile *profile, const ReportOptions *options, FILE *out, GError **error);
bool report_disasm(const Profile *profile, const ReportOptions *options, FILE *out, GError **error);
bool report_weblist(const Profile *profile, const ReportOptions *options, FILE *out,
                    GError **error);

/* For the page, in JSON: source, instructions and calls together, as far as each is to be had.
 * Without a pattern it shows the function that costs most by itself. */
bool report_source(const Profile *profile, const ReportOptions *options, FILE *out, GError **error);
