/* Takes the detailed memory readings, one process at a time, on a thread of its own.
 *
 * One can cost a fifth of a second. So the auditor earns CPU time at a fixed rate, and reads a
 * process that is due only while it is not in debt. */
#pragma once

#include "record/tasks.h"

typedef struct Auditor Auditor;

Auditor *auditor_new(Tasks *tasks, const TraceSettings *settings);
void auditor_free(Auditor *auditor);

/* Writes the reading that has come back, if any, and starts the next. With `is_due`, every process
 * becomes due for one. A frugal auditor earns less. */
void auditor_run(Auditor *auditor, bool is_due, bool is_frugal);

/* Keeps the watermark behind the reading that is under way. */
void auditor_owe(const Auditor *auditor);

/* Has every process read as soon as possible, whatever that costs. */
void auditor_demand(Auditor *auditor);

/* True once the trace has all that was demanded. */
bool auditor_is_satisfied(const Auditor *auditor);

/* Waits a little for the reading that is under way, and writes it. */
void auditor_finish(Auditor *auditor);
