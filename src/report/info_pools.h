/* The pools of a selection, as `info` lists them. */
#pragma once

#include "report/json.h"
#include "report/report.h"

json_t *info_pools_json(const Selection *selection);

/* Prints nothing if there are none. */
void info_pools_print(const Selection *selection, const ReportOptions *options, FILE *out);
