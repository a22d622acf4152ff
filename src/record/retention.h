/* Deletes old files of a series, and nothing else: a file goes only if it has one of our names, is
 * a regular file of this user's, and begins as a trace does. */
#pragma once

#include "trace/series.h"

void retention_delete(const char *stem, SeriesFile file);

/* Bounds what runs other than `run` have left, so that a loop of quick crashes does not push out
 * the long run that came before it. The latest run that had several files keeps its last `count`,
 * and the `count` latest others keep their last one. A run that is still recording is left alone.
 */
void retention_prune(const char *stem, int64_t run, uint32_t count);
