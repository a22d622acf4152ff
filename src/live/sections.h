/* What the user asks of statistics: which sections, and how often. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* The words of --stats-opts. A `Sections` is a sum of them. */
enum {
    SECTION_MEMORY = 1 << 0,
    SECTION_HEAP = 1 << 1,
    SECTION_CPU = 1 << 2,
    SECTION_THREADS = 1 << 3,
    SECTION_TOP = 1 << 4,
    SECTION_GC = 1 << 5,
    SECTIONS_AS_JSON = 1 << 6,
};
typedef unsigned Sections;

/* Reads a comma list, and gives the usual sections if it names none. An unknown word fails it, but
 * the known ones are set even then: a later version may have stored the list. */
bool sections_parse(const char *list, Sections *sections, GError **error);

/* At most one is not 0. */
typedef struct {
    int64_t time_ns;
    int64_t allocated_bytes;
} StatsInterval;

/* A time or a size. A bare number is seconds, `m` is minutes and `M` is MiB. */
bool stats_interval_parse(const char *text, StatsInterval *interval, GError **error);
