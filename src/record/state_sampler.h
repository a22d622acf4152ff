/* Waits where perf_event is refused.
 *
 * The scheduler's statistics give a thread's exact time on a CPU and in the run queue, and the rest
 * of its time it was blocked. That is charged to the next look that finds it so, with as
 * many waits as the thread has made voluntary context switches meanwhile. */
#pragma once

#include "record/session.h"

/* Visits every thread of the process, and begins those that are new. */
void state_sampler_visit(Session *session, Process *process);

/* Writes what has collected. It must be called before a thread or a segment ends. */
void state_sampler_flush(Session *session, Thread *thread);
