/* Prints the records of statistics that a trace holds. docs/statistics.md describes them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef struct {
    const char *options; /* as for --stats-opts; NULL for those of the recording */
    bool json;           /* whatever the options say */
} StatsStyle;

/* Prints one record from the first `size_bytes` of a trace file: that of the last tick that was
 * requested, or else of the last of all. The descriptor's offset is neither used nor moved. */
bool stats_print_latest(int fd, uint64_t size_bytes, StatsStyle style, FILE *out, GError **error);

/* Reads a trace to its last whole chunk, and prints and flushes the records from `from_ns` and
 * before `to_ns` as they become known. *is_complete tells whether the recording's end was there. */
bool stats_print_all(int fd, StatsStyle style, int64_t from_ns, int64_t to_ns, FILE *out,
                     bool *is_complete, GError **error);
