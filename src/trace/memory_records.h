/* The records of memory readings. The rules at the head of record.h hold here too. */
#pragma once

#include "trace/ids.h"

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
