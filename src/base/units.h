/* Sizes and times as people write and read them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

#define KIB (INT64_C(1) << 10)
#define MIB (INT64_C(1) << 20)

/* "512KiB", "1.5MB", "64k" (which is KiB), or a plain number of bytes. */
bool units_parse_size(const char *text, int64_t *size_bytes, GError **error);

/* "1.5s", "250ms", "2m", or a plain number of seconds. Exact to the nanosecond. */
bool units_parse_time(const char *text, int64_t *time_ns, GError **error);

/* Returned by value, so that `units_size(n).text` can be an argument to printf. */
typedef struct {
    char text[32];
} UnitsText;

UnitsText units_size(int64_t size_bytes);
UnitsText units_time(int64_t time_ns);
UnitsText units_count(int64_t count); /* "1,234,567" */
