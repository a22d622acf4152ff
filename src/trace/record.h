/* What a trace says, record by record. docs/trace-format.md specifies the bytes.
 *
 * Kinds, fields and enumerators are stored by number: add at the end, and never reorder. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    TRACE_VERSION_MAJOR = 1,
    TRACE_VERSION_MINOR = 0
};

/* These three count from 1 in order of definition, and restart in each segment. 0 means none. */
typedef struct {
    uint32_t index;
} StringId;
typedef struct {
    uint32_t index;
} FrameId;
typedef struct {
    uint32_t index;
} StackId;

/* These three hold for the whole recording, and each segment that uses one declares it again.
 * Unlike the kernel's ids they are never reused. 0 means none. */
typedef struct {
    uint32_t number;
} ModuleKey;
typedef struct {
    uint32_t number;
} ProcessKey;
typedef struct {
    uint32_t number;
} ThreadKey;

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
    LEVEL_TRACE,
    LEVEL_DEBUG,
    LEVEL_INFO,
    LEVEL_WARNING,
    LEVEL_ERROR,
    LEVEL_FATAL,
    LEVEL_COUNT,
} MessageLevel;

typedef enum {
    POOL_START, /* as a TraceHeapStart: `serial` is that of its next allocation */
    POOL_ALLOCATE,
    POOL_FREE,
    POOL_CARRIED, /* live when its segment began: not an allocation */
} PoolAction;

typedef enum {
    PHASE_PREP,
    PHASE_MARK,
    PHASE_SWEEP,
    PHASE_RECOVER,
    PHASE_COUNT,
} GcPhase;

/* What is known of a collector: any sum of these, and of 1 << GcPhase. */
typedef enum {
    GC_KNOWS_PAUSES = 1 << 4,
    GC_KNOWS_HEAP = 1 << 5,
    GC_KNOWS_EACH = 1 << 6, /* single collections and pauses, and not only their totals */
    GC_KNOWS_ALLOCATIONS = 1 << 7,
    GC_KNOWS_COUNT = 1 << 8,
    GC_KNOWS_TIME = 1 << 9, /* the total */
} GcKnowledge;

/* Why readings were taken: any sum of these. */
typedef enum {
    TICK_START = 1 << 0,
    TICK_END = 1 << 1,
    TICK_MEMORY = 1 << 2,  /* the memory interval has passed */
    TICK_STATS = 1 << 3,   /* the interval of statistics has, in time or in bytes */
    TICK_REQUEST = 1 << 4, /* for `sonde ctl`, or at the memory limit */
} TickReason;

/* What is behind a mapping that the program made itself. */
typedef enum {
    BACKING_ANONYMOUS, /* private memory, from mmap or brk */
    BACKING_FILE,
    BACKING_SHARED, /* shared memory that is no file on a disk */
} Backing;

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

/* A cheap reading: the kernel's counters for one process. */
typedef struct {
    ProcessKey process;
    int64_t time_ns;
    uint64_t anonymous_bytes; /* these three add up to RSS */
    uint64_t file_bytes;
    uint64_t shared_bytes;
    uint64_t swap_bytes;
    uint64_t peak_rss_bytes;
    uint32_t thread_count;
    uint32_t threads_started; /* since the recording began, those that were there then included */
} TraceMemory;

/* Follows the cheap readings of all processes that were taken at its time. */
typedef struct {
    int64_t time_ns;
    uint32_t reasons;     /* TickReason bits */
    uint32_t stack_count; /* distinct call paths in this segment, each beginning of one included */
    uint64_t stack_bytes; /* what the recorder spends on them */
    uint64_t recorder_rss_bytes;
} TraceTick;

/* A detailed reading is any number of the next three, and then a TraceLedger, all in one segment
 * and with nothing between them but definitions. The first two state only what has changed since
 * the process's previous detailed reading, unless the ledger says that it `starts_afresh`. */

/* Unless one of these says otherwise, a block that is live at a reading is wholly resident. */
typedef struct {
    uint64_t serial;
    uint64_t absent_bytes; /* 0 once it is resident after all, or has been freed */
} TraceBlockAbsent;

/* What is left of one call of mmap, mremap or brk by the program itself. */
typedef struct {
    uint64_t serial;     /* counts the process's mappings, apart from its blocks */
    uint64_t size_bytes; /* 0 once it is gone, and then the rest is too */
    uint64_t resident_bytes;
    uint64_t mapped_ns; /* when the call was made */
    StackId stack;
    ThreadKey thread; /* may have ended, and then is not declared */
    uint32_t tid;
    uint32_t backing;
} TraceMapping;

/* Free memory that the allocator cannot give back, because blocks from this stack lie within it.
 * It is an estimate, and may be negative by chance: hence the two sums to subtract. */
typedef struct {
    StackId stack;
    uint64_t span_bytes;  /* the resident memory around these blocks, and in them */
    uint64_t live_bytes;  /* the part of it that they use */
    uint64_t error_bytes; /* the standard error of the difference */
} TracePin;

/* Resident bytes by owner. What the rows leave of `rss_bytes` is "other". Its time is that of the
 * last event that it takes into account, so it can be 1 ns before the tick that called for it. */
typedef struct {
    ProcessKey process;
    int64_t time_ns;
    uint32_t starts_afresh;
    uint32_t sees_heap;     /* if not, the two heap rows are unknown, and not zero */
    uint32_t sees_mappings; /* likewise `mapped_bytes` */
    uint64_t rss_bytes;
    uint64_t pss_bytes;
    uint64_t heap_live_bytes;
    uint64_t heap_free_bytes;
    uint64_t mapped_bytes;
    uint64_t stacks_bytes;
    uint64_t files_bytes;
    uint64_t shared_bytes;
    uint64_t profiler_bytes;
    uint64_t heap_error_bytes; /* the standard error of the split between live and free */
    uint64_t padding_bytes;    /* in heap_live: what the allocator adds to the sizes asked for */
    uint64_t static_bytes;     /* in "other": the zero-initialised data of programs and libraries */
    uint64_t gc_heap_bytes;
} TraceLedger;

typedef struct {
    int64_t time_ns;
    uint32_t kind;
    const char *text;
} TraceMark;

/* A zone begins inside the innermost open one, or that ends. Each thread, and each fiber of a
 * process, has zones of its own, and their times never fall. What is open when its thread or its
 * program ends, ends then. As a TRACE_ZONE_OPEN, it is one that was open when its segment began;
 * those follow each other from the outermost. */
typedef struct {
    ThreadKey thread;
    uint32_t fiber; /* counts within the process; 0 for the thread's own zones */
    int64_t time_ns;
    FrameId site; /* in a MODULE_ZONES; none for an end */
} TraceZoneEvent;

/* Belongs to the zone that is innermost at this point of the zone events. */
typedef struct {
    ThreadKey thread;
    uint32_t fiber;
    int64_t time_ns;
    uint32_t has_value; /* otherwise it has text */
    uint64_t value;     /* in two's complement */
    const char *text;
} TraceZoneNote;

typedef struct {
    ThreadKey thread;
    int64_t time_ns;
    StringId series; /* none for the main one */
} TraceFrameMark;

typedef struct {
    ThreadKey thread;
    int64_t time_ns;
    StringId name;
    uint64_t bits; /* of a double */
} TracePlot;

/* What a thread runs from now on. A segment states it again. */
typedef struct {
    ThreadKey thread;
    int64_t time_ns;
    uint32_t fiber; /* 0: itself */
    StringId name;
} TraceFiber;

/* Holds for a thread until the next with this key, or an exec. A segment states it again. */
typedef struct {
    ThreadKey thread;
    int64_t time_ns;
    StringId key;
    const char *value; /* "" takes it off */
} TraceLabel;

/* The program's. Sonde's own are TRACE_WARNING records. */
typedef struct {
    ThreadKey thread;
    int64_t time_ns;
    uint32_t level;
    StackId stack; /* may be none */
    const char *text;
} TraceMessage;

/* Blocks of pools are sampled as the heap's are. Serials and times rise within a pool of a process.
 */
typedef struct {
    ProcessKey process;
    StringId pool;
    uint32_t action;
    int64_t time_ns;
    uint64_t serial;
    ThreadKey thread; /* of a carried block, may be undeclared */
    StackId stack;
    uint64_t size_bytes;
    uint32_t tid;              /* of a carried block */
    ProcessKey inherited_from; /* of a start */
} TracePoolEvent;

/* A segment declares it again, and a later declaration replaces an earlier one. */
typedef struct {
    uint32_t key; /* from 1, and never reused in a recording */
    ProcessKey process;
    int64_t time_ns;
    uint32_t knowledge; /* GcKnowledge bits */
    const char *name;   /* "druntime", "boehm", or what the program calls it */
    const char *version;
    const char *note; /* what is missing and why, as a sentence; or "" */
} TraceCollector;

/* Written when it ends. */
typedef struct {
    uint32_t collector;
    ThreadKey thread;
    int64_t time_ns; /* of its start */
    uint64_t duration_ns;
    StackId stack; /* that set it off */
    uint32_t is_shutdown;
    uint64_t heap_bytes; /* after it */
    uint64_t phase_ns[PHASE_COUNT];
} TraceCollection;

/* Written when it ends, which is before its collection does. */
typedef struct {
    uint32_t collector;
    ThreadKey thread;
    int64_t time_ns; /* of its start */
    uint64_t duration_ns;
    StackId stack;
    uint32_t is_shutdown;
} TraceGcPause;

/* A collector's figures since its process began: the runtime's own, where it keeps them. They are
 * written after each collection, when the heap has grown, and again in each segment. */
typedef struct {
    uint32_t collector;
    int64_t time_ns;
    uint64_t collections;
    uint64_t total_ns;
    uint64_t pause_ns;
    uint64_t max_pause_ns;
    uint64_t heap_bytes;
    uint64_t max_heap_bytes;
    uint64_t phase_ns[PHASE_COUNT];
} TraceGcTotals;

/* Sampled at the heap's interval. */
typedef struct {
    uint32_t collector;
    ThreadKey thread;
    int64_t time_ns;
    StackId stack;
    uint64_t size_bytes;
} TraceGcAlloc;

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
