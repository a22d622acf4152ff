/* Runs a few independent jobs at once, on threads that last for the call. */
#pragma once

#include <stddef.h>

typedef void (*ParallelJob)(void *context, size_t index);

/* How many jobs can run at once: the processors that we may use, up to a handful. */
size_t parallel_width(void);

/* Calls `job` once for each index below `count`, and returns when all have finished. Jobs start in
 * order, but may all run on the calling thread, so none may wait for another. Starting a thread
 * takes some tens of microseconds; a single job starts none. */
void parallel_run(size_t count, ParallelJob job, void *context);
