/* A bounded queue with a thread at its far end. Whoever adds to it never waits for that thread.
 *
 * It is built on pthreads because ThreadSanitizer cannot see GLib's locks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Runs on the conveyor's thread, which has every signal blocked. */
typedef void (*Consumer)(void *context, const void *bytes, size_t size);

typedef struct Conveyor Conveyor;

/* NULL, with errno set, if no thread can be started. */
Conveyor *conveyor_new(size_t limit_bytes, Consumer consume, void *context);

/* Adds a copy, unless there is no room. An empty queue has room for anything. */
bool conveyor_offer(Conveyor *conveyor, const void *bytes, size_t size);

/* Adds a copy, and returns how many of the oldest were dropped to make room. */
size_t conveyor_force(Conveyor *conveyor, const void *bytes, size_t size);

#define CONVEYOR_FOREVER 0

/* Waits until all is consumed, and frees the conveyor. If one item takes longer than the patience,
 * the thread is cancelled in its blocking call; the result is how many were then left undone. */
size_t conveyor_finish(Conveyor *conveyor, int patience_s);
