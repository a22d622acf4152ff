/* The reports that show samples and labels as they are, with no graph. */
#pragma once

#include "report/report.h"

void report_traces(const Profile *profile, const ReportOptions *options, FILE *out);
void report_tags(const Profile *profile, const ReportOptions *options, FILE *out);

/* The text of these has no place for the profile's notes. */
void report_raw(const Profile *profile, const ReportOptions *options, FILE *out);
void report_comments(const Profile *profile, const ReportOptions *options, FILE *out);
