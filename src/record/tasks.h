/* The processes and threads of the recording, and their lines in the trace.
 *
 * One that has ended stays in memory until tasks_sweep(), so a pointer is good for a whole round.
 */
#pragma once

#include "record/address_space.h"
#include "record/journal.h"
#include "record/live_table.h"
#include "record/region_map.h"
#include "record/size_census.h"
#include "record/wait_state.h"

typedef struct Process Process;

/* See instrument.h. They are in the order of their events' kinds. */
typedef enum {
    INSTRUMENT_ZONES,
    INSTRUMENT_ANNOTATIONS,
    INSTRUMENT_POOLS,
    INSTRUMENT_COLLECTORS,
    INSTRUMENT_SCRIPTS,
    INSTRUMENT_COUNT,
} InstrumentSlot;

typedef struct {
    ThreadKey key;
    uint32_t tid;
    Process *process;
    int64_t start_ns;
    char name[16];    /* the kernel's */
    char *given_name; /* the program's, which counts for more; or NULL */
    bool is_scanned;  /* process_scan.c has read its name */
    bool has_ended;

    /* cpu_ledger.c's. */
    struct {
        bool is_running;
        uint32_t cpu;
        int64_t since_ns;
        int64_t *owed_ns;
        uint64_t *event_ids; /* perf_records.c's: for each CPU, whose samples we take */
        int64_t paid_ns;
        int64_t system_ns; /* found in this round, and not yet written */
        int64_t system_until_ns;
        bool awaits_tick; /* see cpu_ledger_tick() */
        int64_t held_ns;
        int64_t held_until_ns;
    } clock;

    WaitState wait;
    void *instruments[INSTRUMENT_COUNT];

    /* heap_log.c's: the old block of a reallocation that is under way. */
    LiveBlock resizing;
    StackId resizing_stack;

    /* agent_events.c's: what an mremap that is under way began with. */
    struct {
        bool is_known;
        RegionOwner owner;
        Backing backing;
    } remapping;
} Thread;

typedef struct {
    bool is_seen;
    LiveTable live;
    SizeCensus census; /* unless `is_glibcs`; sizes include their padding */
    RegionMap regions;
    bool is_glibcs;     /* blocks come from glibc's malloc, whose mappings no hook sees */
    bool sees_mappings; /* the agent reports this program's mappings, even if not its blocks */
    uint64_t next_serial;
    uint64_t mapping_count; /* the serial of the latest region */
    int64_t last_ns;        /* of its latest event */
} Heap;

struct Process {
    ProcessKey key;
    uint32_t pid;
    uint32_t parent_pid;
    int64_t start_ns;
    uint64_t began_unix_ns; /* earlier than `start_ns` if we attached to it */
    bool has_ended;
    bool is_detached; /* the kernel has taken our events off it */
    TraceProcessEnd end;
    GHashTable *threads; /* the living, by tid */
    uint32_t threads_started;
    int64_t cpu_ns;      /* written to the trace so far */
    int64_t cpu_seen_ns; /* process_watch.c's, as is the next */
    int64_t cpu_checked_ns;

    /* ticker.c's last reading, and what the process was like just before it. */
    struct {
        int64_t cpu_ns;
        uint64_t rss_bytes;
        ProcfsMemory memory;
    } reading;

    /* The program that it runs now. */
    uint32_t program_number; /* counts execs */
    int64_t program_start_ns;
    char *command;
    char *executable; /* NULL until known */
    bool has_agent;
    bool awaits_agent; /* it was exec'ed, and has not been reported as lacking one */
    bool is_loading;   /* the kernel may still be inside exec */
    AddressSpace space;
    int64_t scanned_ns; /* when /proc last gave its mappings, or 0 */
    Module *memory_module;
    Heap heap;
    void *instruments[INSTRUMENT_COUNT];
};

typedef struct {
    Journal *journal;
    GHashTable *processes; /* the living, by pid */
    Process *first;        /* the command: it is kept after it ends, and so is `first_thread` */
    Thread *first_thread;
    uint32_t process_count;
    uint32_t thread_count;
    GPtrArray *ended_processes;
    GPtrArray *ended_threads;

    /* Each is called just before the end. A program ends with an exec, or with its process. */
    void (*on_thread_end)(void *context, Thread *thread, int64_t time_ns);
    void (*on_program_end)(void *context, Process *process);
    void *context;
} Tasks;

void tasks_init(Tasks *tasks, Journal *journal);
void tasks_clear(Tasks *tasks);

/* Visits the values of `processes` or `threads`, which the body must not change. */
#define tasks_each(Type, item, table)                                            \
    for (GHashTableIter item##_at,                                               \
         *item##_once = (g_hash_table_iter_init(&item##_at, table), &item##_at); \
         item##_once; item##_once = NULL)                                        \
        for (Type * item; g_hash_table_iter_next(&item##_at, NULL, (void **)&item);)

Process *tasks_find_process(const Tasks *tasks, uint32_t pid);
Thread *tasks_find_thread(const Process *process, uint32_t tid);

/* It has one thread, and the program of its parent if that is known. Any earlier process with this
 * pid is ended. */
Process *tasks_begin_process(Tasks *tasks, uint32_t pid, uint32_t parent_pid, int64_t time_ns);

/* Finds the thread, or begins it. */
Thread *tasks_thread(Tasks *tasks, Process *process, uint32_t tid, int64_t time_ns);

void tasks_name_thread(Tasks *tasks, Thread *thread, const char *name);
/* This name holds, whatever the kernel's, until an exec or until it is given "". */
void tasks_give_thread_name(Tasks *tasks, Thread *thread, const char *name);
void tasks_name_program(Tasks *tasks, Process *process, const char *command);

/* Ends the program and all threads but the first. */
void tasks_exec(Tasks *tasks, Process *process, const char *command, int64_t time_ns);

void tasks_end_thread(Tasks *tasks, Thread *thread, int64_t time_ns);
void tasks_end_process(Tasks *tasks, Process *process, int64_t time_ns);

/* Notes how a child of ours ended, and ends it if nothing else has. */
void tasks_reap(Tasks *tasks, uint32_t pid, int wait_status, int64_t time_ns);

void tasks_sweep(Tasks *tasks);

/* Declares the processes and threads again, for a new segment. */
void tasks_checkpoint(Tasks *tasks);
