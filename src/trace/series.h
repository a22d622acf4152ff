/* The names of a recording that is written as several files: STEM.RUN.NUMBER.sonde, as in
 * app.20260131T235959Z.000001.sonde. RUN is the recording's start, so names sort by age, and a glob
 * can pick one run or all. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

/* What follows the stem of the output's name. */
#define SERIES_ROTATED ""
#define SERIES_LAST ".last"
#define SERIES_CRASH ".crash"

/* What follows a file's name until its checkpoint is whole. */
#define SERIES_DRAFT_SUFFIX ".part"

typedef struct {
    int64_t run;     /* in seconds since 1970 */
    uint32_t number; /* from 1 */
    bool is_draft;
} SeriesFile;

typedef VEC(SeriesFile) SeriesFiles;

/* The path without ".sonde", and then `kind`. */
char *series_stem(const char *path, const char *kind);

char *series_path(const char *stem, SeriesFile file);

/* A pattern for a shell that matches the files of one run. The stem is not quoted. */
char *series_glob(const char *stem, int64_t run);

/* Whatever has such a name now, oldest first. */
SeriesFiles series_list(const char *stem);
