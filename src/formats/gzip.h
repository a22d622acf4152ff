/* The gzip format, for data that is in memory as a whole. */
#pragma once

#include "base/cursor.h"

#include <glib.h>
#include <stdio.h>

/* No stretch from the start of a file may expand beyond the allowance and this many times its own
 * size. Deflate can reach 1,032 times; profiles reach 2 to 10, and very repetitive text 100. */
#define GZIP_ALLOWANCE_BYTES ((size_t)64 << 20)
#define GZIP_RATIO_LIMIT 250

bool gzip_has_magic(Cursor bytes);

/* The content of all members. What expands too much, or to more than `limit_bytes`, is refused
 * before memory is spent on it. */
GBytes *gzip_expand(Cursor file, size_t limit_bytes, GError **error);

void gzip_write(const void *bytes, size_t size, FILE *out);
