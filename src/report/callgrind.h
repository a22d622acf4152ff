/* A profile in the format of Valgrind's Callgrind, for KCachegrind and callgrind_annotate. */
#pragma once

#include "report/report.h"

void report_callgrind(const Profile *profile, const ReportOptions *options, FILE *out);
