/* The records of zones, annotations, pools and collectors. The rules at the head of record.h hold
 * here too. */
#pragma once

#include "trace/ids.h"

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
