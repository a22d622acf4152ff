/* The rows of `top`, for the page. */
#pragma once

#include "report/ranking.h"

/* What `top --json` writes. It links the ranking's graph. */
json_t *top_json(Ranking *ranking);

/* The same JSON for the nodes whose names match the pattern, if there is one, and with their
 * "row_count". They are sorted by `order` before any is left out: that is "flat", "cum", "name" or
 * "module", after a "-" to descend. */
bool report_table(const Profile *profile, const ReportOptions *options, FILE *out, GError **error);
