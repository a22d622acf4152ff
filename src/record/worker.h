/* A thread that does one job at a time for one owner.
 *
 * It is built on pthreads because ThreadSanitizer cannot see GLib's locks. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define WORKER_FOREVER INT64_C(-1)

typedef struct Worker Worker;

Worker *worker_new(void (*run)(void *job));

/* Waits for the job that is running, if any, which stays the caller's. */
void worker_free(Worker *worker);

/* The worker must have no job: any earlier one must have been taken back. */
void worker_give(Worker *worker, void *job);

/* True once the job is done and is the caller's again. Waits up to the time given. */
bool worker_take_back(Worker *worker, int64_t patience_ns);
