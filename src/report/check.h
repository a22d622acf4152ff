/* The verdict of `sonde check`. */
#pragma once

#include "model/regression.h"
#include "report/report.h"

/* `profile` is the newer one, and its notes are printed. */
void report_check(const Profile *profile, const Regressions *regressions, double max_growth,
                  const ReportOptions *options, FILE *out);
