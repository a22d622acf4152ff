/* The part of `summary` on zones. Without any, its JSON is null and it prints nothing. */
#pragma once

#include "report/zones.h"

typedef struct {
    ZoneTotals totals;
} ZoneSummary;

void zones_summary_gather(ZoneSummary *zones, const Selection *selection, Notes *notes);
json_t *zones_summary_json(const ZoneSummary *zones);
void zones_summary_print(const ZoneSummary *zones, const char *arguments, FILE *out);
void zones_summary_clear(ZoneSummary *zones);
