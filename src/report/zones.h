/* The report on zones, frames and plots, and the parts that its text and its JSON share. */
#pragma once

#include "model/frame_times.h"
#include "model/plots.h"
#include "model/zone_totals.h"
#include "report/json.h"
#include "report/report.h"

void report_zones(const Selection *selection, const ReportOptions *options, FILE *out);

typedef struct {
    const Recording *recording;
    ZoneTotals totals;
    FrameRows frames;
    PlotRows plots;
    Notes notes;
} ZonesReport;

typedef struct {
    const ZoneNote *items;
    size_t count;
} ZoneNotes;

/* Of one of a ZoneDetail's slowest. */
ZoneNotes zones_notes_of(const Instance *instance);

json_t *zones_json(const ZonesReport *report, const ReportOptions *options);
json_t *zones_json_histogram(const DurationBuckets *buckets);
json_t *zones_json_row(const ZoneTotals *totals, const ZoneRow *row);
