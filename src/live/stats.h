/* Prints the records of statistics that a trace holds. docs/statistics.md describes them. */
#pragma once

#include "trace/join.h"
#include "trace/parts.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    const char *options; /* as for --stats-opts; NULL for those of the recording */
    bool json;           /* whatever the options say */
} StatsStyle;

/* Prints one record from a trace's files up to `end`: that of the last tick that was
 * requested, or else of the last of all. */
bool stats_print_latest(const TraceParts *parts, uint64_t end, StatsStyle style, FILE *out,
                        GError **error);

/* Reads a trace to its last whole chunk, and prints and flushes the records from `from_ns` and
 * before `to_ns` as they become known. *is_complete tells whether the recording's end was there. */
bool stats_print_all(int fd, StatsStyle style, int64_t from_ns, int64_t to_ns, FILE *out,
                     bool *is_complete, GError **error);

/* The same for the files of a series. Totals start again after a gap. */
bool stats_print_joined(const TraceJoin *join, StatsStyle style, int64_t from_ns, int64_t to_ns,
                        FILE *out, bool *is_complete, GError **error);
