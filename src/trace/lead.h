/* Where another process finds a trace that is being written. */
#pragma once

#include <limits.h>
#include <stdint.h>

typedef struct {
    int fd; /* a regular file, which holds at least the settings; or -1 for a series */
    int64_t run;
    char stem[PATH_MAX];
} TraceLead;
