/* How reports list what `sonde ctl` did in a range: marks, pauses and snapshots. */
#pragma once

#include "report/json.h"
#include "report/report.h"

const char *marks_kind_name(const TraceMark *mark);

/* A new array. */
json_t *marks_json(const Selection *selection);

/* A table after a blank line, or nothing if there are none. */
void marks_print(const Selection *selection, const ReportOptions *options, FILE *out);
