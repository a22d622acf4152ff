/* What a trace says, record by record. docs/trace-format.md specifies the bytes.
 *
 * Kinds, fields and enumerators are stored by number: add at the end, and never reorder. */
#pragma once

#include "trace/instrument_records.h"
#include "trace/memory_records.h"

#include <stdbool.h>

enum {
    TRACE_VERSION_MAJOR = 1,
    TRACE_VERSION_MINOR = 0
};

typedef enum {
    TRACE_SEGMENT = 1,
    TRACE_SETTINGS,
    TRACE_STRING,
    TRACE_MODULE,
    TRACE_FRAME,
    TRACE_STACK,
    TRACE_SYMBOL,
    TRACE_PROCESS,
    TRACE_PROGRAM,
    TRACE_PROCESS_END,
    TRACE_THREAD,
    TRACE_THREAD_NAME,
    TRACE_THREAD_END,
    TRACE_CPU_SAMPLE,
    TRACE_HEAP_START,
    TRACE_HEAP_EVENTS,
    TRACE_HEAP_CARRIED,
    TRACE_LOSS,
    TRACE_WARNING,
    TRACE_WATERMARK,
    TRACE_END,
    TRACE_WAIT,
    TRACE_WAIT_OPEN,
    TRACE_MEMORY,
    TRACE_TICK,
    TRACE_BLOCK_ABSENT,
    TRACE_MAPPING,
    TRACE_PIN,
    TRACE_LEDGER,
    TRACE_MARK,
    TRACE_ZONE_EVENTS,
    TRACE_ZONE_OPEN,
    TRACE_ZONE_NOTE,
    TRACE_FRAME_MARK,
    TRACE_PLOT,
    TRACE_FIBER,
    TRACE_LABEL,
    TRACE_MESSAGE,
    TRACE_POOL_EVENT,
    TRACE_COLLECTOR,
    TRACE_COLLECTION,
    TRACE_GC_PAUSE,
    TRACE_GC_TOTALS,
    TRACE_GC_ALLOC,
    TRACE_KIND_LIMIT,
} TraceKind;

typedef enum {
    CPU_SOURCE_NONE,
    CPU_SOURCE_CYCLES,     /* perf_event, hardware counter */
    CPU_SOURCE_CLOCK,      /* perf_event, software clock */
    CPU_SOURCE_USER_CLOCK, /* the same, without leave to sample the kernel */
    CPU_SOURCE_TIMERS,     /* the agent's CPU-time timers */
} CpuSource;

typedef enum {
    HEAP_MODE_OFF,
    HEAP_MODE_SAMPLED,
    HEAP_MODE_EXACT
} HeapMode;

typedef enum {
    WAIT_SOURCE_NONE,
    WAIT_SOURCE_SWITCHES,      /* exact times from switch records, and stacks read from outside */
    WAIT_SOURCE_SWITCH_STACKS, /* the same, and the kernel's stack at some of the switches */
    WAIT_SOURCE_STATES,        /* without perf_event: threads' states, sampled */
} WaitSource;

typedef enum {
    WAIT_UNKNOWN,
    WAIT_RUN_QUEUE,  /* ready to run, with no CPU to run on */
    WAIT_MUTEX,      /* the object is its address */
    WAIT_CONDITION,  /* any other futex, such as a semaphore's or a barrier's; likewise */
    WAIT_DESCRIPTOR, /* the object is a path, or a kind such as "pipe", "socket" or "epoll" */
    WAIT_SLEEP,      /* for time to pass, or for a signal */
    WAIT_DISK,       /* the object is a path, if one is known */
    WAIT_TASK,       /* for another thread or process to end */
    WAIT_OTHER,
    WAIT_CAUSE_COUNT,
} WaitCause;

/* Where a wait's stack comes from. */
typedef enum {
    EVIDENCE_NONE,      /* nowhere: it is LABEL_UNPLACED, or LABEL_RUN_QUEUE alone */
    EVIDENCE_SEEN,      /* this very wait */
    EVIDENCE_ESTIMATED, /* a like wait of the same thread, or its last CPU sample */
} Evidence;

typedef enum {
    MODULE_ELF,    /* frames hold link-time addresses */
    MODULE_FILE,   /* a file that could not be read: frames hold file offsets */
    MODULE_KERNEL, /* frames hold run-time addresses, as they do below */
    MODULE_MEMORY, /* code in no file */
    MODULE_LABEL,  /* no code: its one frame stands for the remark that is its path */
    MODULE_SCRIPT, /* no code: a frame's address only numbers it, and its symbol follows at once */
    MODULE_ZONES,  /* likewise, for the sites of zones */
} ModuleKind;

/* True if its frames are places in a source, which have no address. */
static inline bool module_kind_has_places(uint32_t kind)
{
    return kind == MODULE_SCRIPT || kind == MODULE_ZONES;
}

/* The paths of MODULE_LABEL modules. */
#define LABEL_CUT "[cut]"             /* the root of a stack whose outer frames are missing */
#define LABEL_SYSTEM "[system]"       /* CPU time in a kernel that we may not sample */
#define LABEL_UNSAMPLED "[unsampled]" /* CPU time that no sample fell in */
#define LABEL_LOST "[lost]"           /* what a full buffer left without a stack */

#define LABEL_UNPLACED "[unplaced]"   /* waiting for which no stack was seen */
#define LABEL_RUN_QUEUE "[run queue]" /* the leaf of a stack that waits for a CPU */

typedef enum {
    ENDING_UNKNOWN,
    ENDING_EXIT,
    ENDING_SIGNAL
} Ending;

typedef enum {
    LOSS_CPU_SAMPLES,
    LOSS_TASK_EVENTS, /* forks, mappings, switches and the like */
    LOSS_ALLOCATIONS,
    LOSS_FREES,
    LOSS_ZONES,
    LOSS_ANNOTATIONS, /* messages, labels, plots and the like */
    LOSS_GC_EVENTS,
    LOSS_KIND_COUNT,
} LossKind;

/* Which reports a warning bears on. */
typedef enum {
    SUBJECT_ALL,
    SUBJECT_CPU,
    SUBJECT_HEAP,
    SUBJECT_WAIT,
    SUBJECT_MEMORY,
    SUBJECT_ZONES,
    SUBJECT_GC,
    SUBJECT_MESSAGES,
} Subject;

typedef enum {
    MARK_TEXT,
    MARK_PAUSE,
    MARK_RESUME,
    MARK_SNAPSHOT, /* the text is its path */
} MarkKind;

/* Times are nanoseconds since the recording began. Enumerations are stored as uint32_t, because a
 * later version may have more values. Text is never NULL, and is any bytes but NUL. */

typedef struct {
    uint32_t index; /* 0 for the first of a recording */
    int64_t time_ns;
} TraceSegment;

typedef struct {
    uint64_t start_unix_ns;
    const char *command;
    const char *recorder_version;
    uint32_t cpu_source;
    uint32_t frequency_hz;
    uint32_t heap_mode;
    uint64_t heap_interval_bytes;
    uint32_t wait_source;
    uint32_t is_attached;        /* the first process was running already */
    uint64_t memory_interval_ns; /* 0 if no memory readings are taken */
    uint64_t stats_interval_ns;  /* at most one of these two is not 0 */
    uint64_t stats_interval_bytes;
    const char *stats_options;
} TraceSettings;

typedef struct {
    ModuleKey key;
    uint32_t kind;
    const char *path;
    const char *build_id; /* hexadecimal */
} TraceModule;

typedef struct {
    ModuleKey module;
    uint64_t address; /* in a caller's frame, the last byte of its call instruction */
} TraceFrame;

typedef struct {
    StackId callers;
    FrameId frame;
} TraceStack;

/* One function of a frame's inline chain. Those of one frame follow each other, innermost first. */
typedef struct {
    FrameId frame;
    uint32_t depth;
    StringId function;
    StringId system_name;
    StringId file;
    uint32_t line;
    uint32_t function_line;
    uint64_t function_start;
} TraceSymbol;

typedef struct {
    ProcessKey key;
    int64_t time_ns;
    uint32_t pid;
    uint32_t parent_pid;
} TraceProcess;

/* What a process runs. With `is_exec` it began to at this time, and its heap ended. */
typedef struct {
    ProcessKey process;
    int64_t time_ns;
    uint32_t is_exec;
    const char *command;
} TraceProgram;

typedef struct {
    ProcessKey process;
    int64_t time_ns;
    uint32_t ending;
    uint32_t code; /* the exit status or the signal */
} TraceProcessEnd;

typedef struct {
    ThreadKey key;
    ProcessKey process;
    int64_t time_ns;
    uint32_t tid;
} TraceThread;

typedef struct {
    ThreadKey thread;
    const char *name;
} TraceThreadName;

typedef struct {
    ThreadKey thread;
    int64_t time_ns;
} TraceThreadEnd;

typedef struct {
    ThreadKey thread;
    int64_t time_ns;
    StackId stack;
    uint32_t count; /* 0 where time was accounted without a sample */
    uint64_t cpu_ns;
} TraceCpuSample;

/* A stretch off the CPU. It is written up to half a second after its end.
 *
 * As a TRACE_WAIT_OPEN it has no duration, and lasts for as long as the trace does, unless a later
 * record of either kind has the same thread and start, and so replaces it. */
typedef struct {
    ThreadKey thread;
    int64_t time_ns; /* of its start */
    uint64_t duration_ns;
    uint32_t count; /* 1, but under WAIT_SOURCE_STATES the number of waits that began in it */
    StackId stack;
    uint32_t evidence;
    uint32_t cause;
    StringId call; /* the system call's name */
    StringId object;
    uint32_t holder_tid; /* the thread that held the mutex, or that is being joined; or 0 */
    uint64_t held_at_ns; /* when it was seen to, which may be during a like wait */
} TraceWait;

/* The heap of a process is recorded from here on. */
typedef struct {
    ProcessKey process;
    int64_t time_ns;
    uint64_t next_serial;      /* of its next allocation */
    ProcessKey inherited_from; /* it starts with the blocks that were live there at `time_ns` */
} TraceHeapStart;

/* The events of one process have rising times, and its allocations rising serial numbers. */
typedef struct {
    ThreadKey thread;
    StackId stack;
    int64_t time_ns;
    uint64_t serial;
    uint64_t size_bytes; /* of an allocation */
    bool is_free;
} TraceHeapEvent;

/* A block that was live when its segment began. They follow in order of serial number. */
typedef struct {
    ProcessKey process;
    uint64_t serial;
    int64_t time_ns;
    uint64_t size_bytes;
    StackId stack;
    ThreadKey thread; /* may have ended, and then is not declared */
    uint32_t tid;
} TraceHeapCarried;

typedef struct {
    int64_t time_ns;
    uint32_t kind;
    const char *text;
} TraceMark;

typedef struct {
    int64_t time_ns;
    uint32_t kind;
    uint64_t count;
} TraceLoss;

typedef struct {
    int64_t time_ns;
    uint32_t subject;
    const char *text;
} TraceWarning;

typedef struct {
    int64_t time_ns;
    /* As the kernel accounted them to the processes that were waited for. */
    uint64_t user_ns;
    uint64_t system_ns;
} TraceEnd;

typedef struct {
    TraceKind kind;
    union {
        TraceSegment segment;
        TraceSettings settings;
        const char *string;
        TraceModule module;
        TraceFrame frame;
        TraceStack stack;
        TraceSymbol symbol;
        TraceProcess process;
        TraceProgram program;
        TraceProcessEnd process_end;
        TraceThread thread;
        TraceThreadName thread_name;
        TraceThreadEnd thread_end;
        TraceCpuSample cpu_sample;
        TraceHeapStart heap_start;
        TraceHeapEvent heap_event; /* one of a TRACE_HEAP_EVENTS record */
        TraceHeapCarried heap_carried;
        TraceLoss loss;
        TraceWarning warning;
        int64_t watermark_ns;
        TraceEnd end;
        TraceWait wait;
        TraceMemory memory;
        TraceTick tick;
        TraceBlockAbsent block_absent;
        TraceMapping mapping;
        TracePin pin;
        TraceLedger ledger;
        TraceMark mark;
        TraceZoneEvent zone_event;
        TraceZoneNote zone_note;
        TraceFrameMark frame_mark;
        TracePlot plot;
        TraceFiber fiber;
        TraceLabel label;
        TraceMessage message;
        TracePoolEvent pool_event;
        TraceCollector collector;
        TraceCollection collection;
        TraceGcPause gc_pause;
        TraceGcTotals gc_totals;
        TraceGcAlloc gc_alloc;
    };
} TraceRecord;
