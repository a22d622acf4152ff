/* The reports. Each computes its figures once, and writes them as text or as JSON. Write errors are
 * left for the owner of the stream. */
#pragma once

#include "model/entry_stacks.h"
#include "model/granularity.h"
#include "model/message_table.h"
#include "model/selection.h"
#include "model/stack_filter.h"

#include <stdio.h>

#define REPORT_DEFAULT_COUNT INT64_C(-1) /* a screenful of text, or everything in JSON */
#define REPORT_DEFAULT_FRACTION (-1.0)   /* pprof's, or nothing hidden in JSON */

typedef struct {
    bool json;
    bool by_cum;
    bool as_tree;
    bool with_calls;
    bool is_inverted;
    bool confines_source; /* read source only from under the source path */
    int64_t width_px;
    const char *order;    /* see top.h; may be NULL, as may the next */
    const char *expanded; /* see tree_view.h */
    const char *search;   /* these three are as in FlameRules */
    const char *zoom;
    const char *pivot;
    int64_t first_lane;
    int64_t lane_count; /* 0 for the default */
    const char *unfold;
    int64_t point_count; /* of a series over time; 0 if not given */
    bool with_histogram;
    EntryMode entry_mode;
    int64_t row_count; /* functions or sites; 0 for all */
    int64_t log_count; /* allocations; 0 for all */
    int64_t short_lived_ns;
    MessageLevel least_level;
    MessageSource message_source; /* 0 for all */
    const GRegex *pattern;        /* keeps what has such a function in its stack; may be NULL */
    const char *arguments;        /* what makes a suggested command look at the same data */

    /* As pprof's options of these names. Text may be NULL. */
    Granularity granularity;
    bool show_columns;
    bool mean;
    bool call_tree;
    bool drop_negative;
    bool compact_labels;
    bool intel_syntax;
    double divide_by; /* 0 counts as 1 */
    double node_fraction;
    double edge_fraction;
    const char *unit;
    const char *source_path;
    const char *trim_path;
    const char *tools;
    const StackFilter *filter; /* which has been applied; may be NULL */
} ReportOptions;

/* How many of `available` rows to show, given one of the counts above. */
static inline size_t report_limit(const ReportOptions *options, int64_t count, int64_t screenful,
                                  size_t available)
{
    if (count == REPORT_DEFAULT_COUNT)
        count = options->json ? 0 : screenful;
    return count ? MIN((size_t)count, available) : available;
}

/* The rows that were asked of a text report which takes both --limit and --nodecount. */
static inline int64_t report_text_rows(const ReportOptions *options)
{
    return options->log_count == REPORT_DEFAULT_COUNT ? options->row_count : options->log_count;
}

void report_top(const Profile *profile, const ReportOptions *options, FILE *out);

/* Needs a pattern, which names the functions whose entry stacks are shown. */
void report_entries(const Profile *profile, const ReportOptions *options, FILE *out);

void report_info(const Selection *selection, const ReportOptions *options, FILE *out);
void report_summary(const Selection *selection, const ReportOptions *options, FILE *out);

/* This needs a selection whose waits were measured. */
void report_waits(const Selection *selection, const ReportOptions *options, FILE *out);

/* This needs a selection that has memory readings. */
void report_memory(const Selection *selection, const ReportOptions *options, FILE *out);

/* These need a selection whose heap was measured. */
void report_allocs(const Selection *selection, const ReportOptions *options, FILE *out);
void report_leaks(const Selection *selection, const ReportOptions *options, FILE *out);
