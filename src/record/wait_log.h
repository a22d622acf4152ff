/* Turns switches and sightings into the trace's waits. Every time is exact; only stacks and causes
 * are ever estimated, as wait_evidence.h describes. With WAIT_SOURCE_NONE nothing is written. */
#pragma once

#include "base/units.h"
#include "record/tasks.h"

/* How long an unseen wait is held back. */
#define WAIT_HOLD_NS (400 * NS_PER_MS)

/* With more threads than this in line for a CPU, any thread may be kept from one for long. */
enum {
    WAIT_CROWD = 8
};

typedef struct {
    Journal *journal;
    WaitSource source;
    int64_t since_ns;      /* the end of the last pause, or 0 */
    GQueue unseen;         /* threads that are blocked and have had no look, the longest first */
    size_t runnable_count; /* threads that wait for a CPU */
    int64_t last_miss_ns;  /* when a wait that a look could have caught last ended without one */
} WaitLog;

void wait_log_begin(WaitLog *log, Thread *thread, bool is_runnable, int64_t time_ns);
void wait_log_end(WaitLog *log, Thread *thread, int64_t time_ns);

/* Either of these shows that the thread is running, and so ends a wait whose end was not reported.
 * The second gives the kernel's stacks for the switch that comes next. */
void wait_log_note_sample(WaitLog *log, Thread *thread, StackId user_stack, int64_t time_ns);
void wait_log_note_switch(WaitLog *log, Thread *thread, StackId user_stack, StackId stack,
                          int64_t time_ns);

/* A look at the thread's present wait, stamped with the time at which it was over. One without a
 * stack says that no look can succeed. */
void wait_log_note_look(WaitLog *log, Thread *thread, const Sighting *look);

/* Writes the waits that have been held for long enough, and declares one that goes on. */
void wait_log_update(WaitLog *log, Thread *thread, int64_t now_ns);

/* Ends the present wait, and writes everything. */
void wait_log_close(WaitLog *log, Thread *thread, int64_t time_ns);

/* The first must come before the journal's tables restart, and the second within the checkpoint. */
void wait_log_end_segment(WaitLog *log, Thread *thread);
void wait_log_checkpoint(WaitLog *log, Thread *thread);

/* Fills in a wait's stack and cause from a sighting, which may be NULL. */
void wait_log_describe(WaitLog *log, const Sighting *sighting, Evidence evidence, TraceWait *wait);
