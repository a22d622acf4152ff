/* What the process is busy with, for a front end to show. Any thread may call these. There is one
 * activity at a time: the one that began last. */
#pragma once

#include <stdint.h>

typedef struct {
    const char *activity; /* NULL if there is nothing to show */
    uint64_t done;
    uint64_t total; /* 0 if unknown */
} Progress;

/* `activity` is a literal, such as "reading". */
void progress_begin(const char *activity, uint64_t total);

/* It writes shared memory: call it for a batch of items, and not for each. */
void progress_advance(uint64_t amount);

Progress progress_now(void);
