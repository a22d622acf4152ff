/* Moves events from the sources into the trace, a round at a time, and keeps the trace in order:
 * names, watermarks, chunks and segments. */
#pragma once

#include "record/agent_source.h"
#include "record/cadence.h"
#include "record/module_sweep.h"
#include "record/namer.h"
#include "record/outage.h"
#include "record/output.h"
#include "record/perf_source.h"
#include "record/process_watch.h"
#include "record/record.h"
#include "record/supervisor.h"
#include "record/wait_pacer.h"

typedef struct Control Control;
typedef struct Flight Flight;
typedef struct MemoryLimit MemoryLimit;

typedef struct {
    Session session;
    PerfSource *perf;    /* NULL where perf_event is refused */
    AgentSource *agents; /* NULL if there is nothing for an agent to do */
    Namer *namer;
    ModuleSweep sweep;
    Merge merge;
    ProcessWatch watch;
    WaitPacer pacer;
    Cadence cadence;

    const RecordOptions *options;
    Output *output;
    Flight *flight;               /* NULL without --last */
    Control *control;             /* NULL if its socket could not be opened */
    MemoryLimit *limit;           /* NULL if there is none */
    VEC(uint64_t) segment_starts; /* the places in the stream at which a snapshot may begin */
    bool holds_segment;           /* in this round, because a snapshot awaits its names */
    bool is_finishing;
    int64_t confirm_resume_ns; /* pause.c's */

    uint64_t segment_limit_bytes;
    uint64_t checkpoint_bytes; /* the size of this segment's checkpoint */
    uint64_t checkpoint_end;   /* and the size of the file after it */
    uint32_t checkpoint_stacks;
    int64_t segment_due_ns; /* since when the next has been due, or 0 */
    int64_t restated_ns;    /* rotation.c's, as are the next two */
    Outage outage;
    VEC(uint32_t) kept_numbers; /* of the files that --keep will delete */
    int64_t upkeep_due_ns;
    int64_t flush_due_ns;
    int pause_ms; /* how long to sleep, at most, before the next round */
} Pump;

/* Starts to serve `sonde ctl`, and to watch any memory limit. The arguments are borrowed. Fails
 * only if that limit could have no snapshot. */
bool pump_open_control(Pump *pump, const RecordOptions *options, Output *output, int epoll_fd,
                       GError **error);

/* Handles everything that has happened until now, the supervisor's reaping included. Fails if the
 * trace cannot be written, unless it is a series. */
bool pump_round(Pump *pump, Supervisor *supervisor, GError **error);

/* Stops the sources, waits for the last names, and marks the trace as complete. */
bool pump_finish(Pump *pump, Supervisor *supervisor, GError **error);

/* Stops the sources and frees everything. It may be called again. */
void pump_clear(Pump *pump);
