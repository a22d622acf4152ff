/* The report on garbage collectors, and what `summary` shares with it. */
#pragma once

#include "model/gc_sites.h"
#include "report/json.h"
#include "report/print.h"
#include "report/report.h"

void report_gc(const Selection *selection, const ReportOptions *options, FILE *out);

/* The line that druntime ends its own profile with, and `?` for what is not known. */
char *gc_summary_line(const GcFigures *figures);

/* The sums that shares are taken of. A collection or a pause counts wholly in the range where it
 * began, so these times lack what outlasts the span. */
GcCounters gc_within_span(const GcFigures *figures);

/* The share of the time for which its program was recorded. */
double gc_percent_of_span(const GcFigures *figures, int64_t part_ns);

/* Its note, if it has one, in indented lines. */
void gc_print_note(const char *note, FILE *out);

/* Sets what describes the collector, and its sums. */
void gc_json_put_figures(json_t *object, const GcFigures *figures);

/* The first `count` as a new array, or null if they are not known. */
json_t *gc_json_triggers(const GcFigures *figures, const GcSites *triggers, size_t count);
json_t *gc_json_allocations(const GcFigures *figures, const GcSites *allocations, size_t count);

void gc_json_write(const Selection *selection, const GcFiguresList *list, const Notes *notes,
                   const ReportOptions *options, FILE *out);

/* The pauses on the time axis, of which there must be some. */
void gc_chart_print(const Selection *selection, const GcFigures *figures, FILE *out);
