/* A thread that does one job at a time for one owner.
 *
 * It is built on pthreads because ThreadSanitizer cannot see GLib's locks. */
#pragma once

#include <stdbool.h>

typedef struct Worker Worker;

Worker *worker_new(void (*run)(void *job));

/* Waits for the job that is running, if any, which stays the caller's. */
void worker_free(Worker *worker);

/* The worker must have no job: any earlier one must have been taken back. */
void worker_give(Worker *worker, void *job);

/* True once the job is done and is the caller's again. */
bool worker_take_back(Worker *worker, bool should_wait);
