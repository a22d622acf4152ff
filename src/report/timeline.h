#pragma once

#include "report/report.h"

/* The tracks in the lanes that the options ask for, summed to columns, as JSON. The selection's
 * threads narrow nothing, but their place is told. The format is described in web/timeline/data.js.
 */
void report_timeline(const Selection *selection, const ReportOptions *options, FILE *out);
