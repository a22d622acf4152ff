/* What the recorder remembers of one thread's waits. */
#pragma once

#include "base/vec.h"
#include "record/procfs.h"
#include "trace/record.h"

/* What was found out about a wait, by a look from outside or from the kernel's sample. */
typedef struct {
    int64_t time_ns;
    StackId user_stack; /* none if nothing was found */
    StackId stack;      /* the same, with the kernel's frames if there are any */
    WaitCause cause;    /* only a look gives this and the rest */
    StringId call;
    StringId object;
    uint32_t holder_tid;
} Sighting;

/* A wait that has ended, and is held back in the hope that a like one will be seen. */
typedef struct {
    int64_t start_ns;
    int64_t duration_ns;
    StackId user_stack; /* these two are known if the kernel sampled its switch */
    StackId stack;
} HeldWait;

typedef struct WaitEvidence WaitEvidence;

typedef struct {
    bool is_waiting;
    bool is_runnable;
    bool is_declared; /* the trace has it as open */
    bool is_stale;    /* and a look has come since */
    int64_t start_ns;
    Sighting at_switch;
    Sighting look; /* holds only if the wait lasts until its time */
    GList unseen;  /* in the log's queue while `data` is set */

    StackId last_sample; /* the user stack of the thread's latest CPU sample */
    VEC(HeldWait) held;
    WaitEvidence *evidence;

    /* state_sampler.c's. */
    struct {
        int64_t time_ns;
        int64_t round_ns; /* when the latest round that reached it began */
        SchedulerCounts counts;
        int64_t blocked_ns;     /* not yet placed */
        uint32_t count;         /* likewise */
        uint64_t blocks;        /* how often the thread had blocked, by the kernel's count */
        uint32_t space_version; /* of its process at the look, or 0 after a second one */
        bool has_blocks;
        bool was_ever_blocked;
        bool is_blocked;
        TraceWait growing;
    } sampled;
} WaitState;
