/* The state that the event sources update. */
#pragma once

#include "record/auditor.h"
#include "record/bequests.h"
#include "record/cpu_ledger.h"
#include "record/heap_log.h"
#include "record/memory_probe.h"
#include "record/sample_unwinder.h"
#include "record/ticker.h"
#include "record/wait_log.h"

typedef struct {
    Journal journal;
    Tasks tasks;
    StackBuilder stacks;
    SampleUnwinder *unwinder;
    CpuLedger cpu;
    WaitLog waits;
    MemoryProbe memory_probe;
    HeapLog heap;
    Ticker ticker;
    Auditor *auditor;
    void *instruments[INSTRUMENT_COUNT];
    Bequests bequests[INSTRUMENT_COUNT];
    TraceSettings settings;
    bool kernel_reports_tasks; /* perf_event tells us of forks, execs, exits and mappings */
    bool missed_tasks;         /* and some of that has been lost */
    bool expects_lua;
    bool is_paused;    /* see pause.h */
    int64_t paused_ns; /* when the latest pause began; 0 if there has been none */
} Session;

/* Takes over the writer. The session must not move afterwards. Text in `settings` is borrowed. */
void session_open(Session *session, TraceWriter *writer, const TraceSettings *settings,
                  uint32_t cpu_count);
void session_clear(Session *session);

/* If the program has no agent, says so once, with the likely reason. */
void session_check_agent(Session *session, Process *process);

/* Writes all that the thread still has, because we will hear no more of it. */
void session_settle_thread(Session *session, Thread *thread, int64_t time_ns);

/* Writes the waits that are held back, and declares all that are open. */
void session_release_waits(Session *session);

/* Writes what is held back and refers to the present segment. */
void session_end_segment(Session *session);

/* Writes a new segment's settings, tasks and live blocks. A checkpoint must be open. */
void session_checkpoint(Session *session);

/* Settles the CPU time of the threads that still run, and the total with what the kernel accounted.
 */
void session_finish(Session *session, int64_t kernel_cpu_ns);
