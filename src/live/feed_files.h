/* The files behind a feed. Those of a series stay open for a while after the recorder has deleted
 * them, and for as long as they are being read, within a bound. One thread at a time may use it. */
#pragma once

#include "trace/parts.h"
#include "trace/series.h"

typedef struct {
    TraceParts parts;
    VEC(int64_t) wanted_us; /* for each part: when it was last written or read */
    char *stem;             /* NULL unless it is a series */
    SeriesFile newest;
} FeedFiles;

/* The descriptor becomes ours. */
void feed_files_add(FeedFiles *files, int fd, uint64_t start);

/* Opens a later file, if there is one. It goes on from `end` if it is the very next and the newest
 * was read up to its epilogue. Otherwise it is the only part now, and starts after `end`. */
bool feed_files_open_next(FeedFiles *files, uint64_t end, bool has_epilogue);

void feed_files_touch(FeedFiles *files, uint64_t offset);

/* Closes the oldest files, as far as nobody needs them. */
void feed_files_trim(FeedFiles *files, uint64_t end);

void feed_files_clear(FeedFiles *files);
