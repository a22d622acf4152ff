/* The timed events of a trace, in memory. Its fields are for reading; only recording_add() changes
 * them. Text lives as long as the recording. */
#pragma once

#include "model/heap.h"
#include "model/memory_history.h"
#include "model/stacks.h"
#include "model/wait_list.h"
#include "trace/reader.h"

typedef struct ZoneTable ZoneTable;
typedef struct MessageTable MessageTable;
typedef struct PoolTable PoolTable;
typedef struct CollectorTable CollectorTable;
typedef struct Timeline Timeline;

typedef struct {
    uint32_t pid;
    uint32_t parent_pid;
    const char *command; /* the last that it ran */
    int64_t start_ns;
    int64_t end_ns;     /* TIME_NEVER while it runs */
    int64_t exec_ns;    /* of its last exec, or -1 */
    VEC(int64_t) execs; /* the times of all, rising */
    uint32_t ending;    /* an Ending */
    uint32_t code;
    Heap *heap;      /* its last, or NULL if none was seen */
    bool is_command; /* the one that the recorder started or attached to */
    MemoryHistory memory;
} Process;

typedef struct {
    uint32_t process; /* an index into `processes` */
    uint32_t tid;
    const char *name;
    int64_t start_ns;
    int64_t end_ns;   /* TIME_NEVER unless the trace tells of its end */
    bool is_declared; /* otherwise it is known only from the carried blocks that it left */
    WaitList waits;   /* private */
} Thread;

typedef struct {
    uint32_t thread; /* an index into `threads` */
    StackId stack;
} Origin;

typedef struct {
    int64_t time_ns;
    int64_t cpu_ns;
    OriginId origin;
    uint32_t count;
} CpuSample;

enum {
    RECENT_THREADS = 64,
    RECENT_ORIGINS = 1 << 18,
};

/* A declared thread that has been looked up. */
typedef struct {
    ThreadKey key;
    uint32_t index;
} RecentThread;

typedef struct {
    Origin origin;
    uint32_t number; /* its index plus one; 0 if the place is empty */
} RecentOrigin;

typedef struct {
    TraceExtent extent; /* set by whoever feeds the reader */
    bool has_settings;
    TraceSettings settings;
    bool has_end;
    TraceEnd end;
    uint32_t first_segment;
    uint32_t segment_count;
    int64_t start_ns; /* 0, unless the first segments are missing */
    int64_t end_ns;   /* the latest time that anything mentions */
    int64_t watermark_ns;

    StackTable stacks;
    VEC(Process) processes;
    VEC(Thread) threads;
    VEC(Origin) origins;
    HeapList heaps;       /* malloc's */
    VEC(TraceTick) ticks; /* in order of time */
    VEC(TraceMark) marks;
    VEC(TraceWarning) warnings;
    int64_t losses[LOSS_KIND_COUNT];

    /* Each is NULL until the trace has a record for it. */
    ZoneTable *zones;
    MessageTable *messages;
    PoolTable *pools;
    CollectorTable *collectors;

    /* NULL until timeline_of() sets both. */
    Timeline *timeline;
    void (*free_timeline)(Timeline *timeline);

    /* Private. */
    VEC(CpuSample) cpu_samples;
    size_t sorted_sample_count;
    EventIndex cpu_index;
    EventSums cpu_sums; /* of the samples last asked for */
    size_t first_summed;
    size_t summed_count; /* SIZE_MAX if they may have moved */
    MemoryDraft draft;
    int64_t last_pause_ns; /* -1 before the first */
    Interner wait_scenes;
    Interner process_keys;
    Interner thread_keys;
    Interner origin_keys;
    Interner warning_keys;
    RecentThread recent_threads[RECENT_THREADS]; /* by the low bits of the key */
    RecentOrigin *recent_origins;                /* by a hash */
} Recording;

Recording *recording_new(void);
void recording_free(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/* The TraceSink that builds a recording. */
bool recording_add(void *context, const TraceRecord *record, GError **error);

/* Reads a trace to its last whole chunk. The descriptor stays the caller's. */
Recording *recording_read(int fd, GError **error);

/* Whether the recorder saw the recording to its end, and all of it is here. */
bool recording_is_complete(const Recording *recording);

/* The process that the recorder started or attached to, or NULL if it is not in these segments. */
const Process *recording_command(const Recording *recording);

/* Puts late samples and waits in order, as asking for them does. Until more are added, several
 * threads may then ask. */
void recording_settle(Recording *recording);

typedef struct {
    const CpuSample *items;
    size_t count;
} CpuSamples;

/* Those from `from_ns` and before `to_ns`, in order of time. Valid until more are added. */
CpuSamples recording_cpu_samples(Recording *recording, int64_t from_ns, int64_t to_ns);

/* The same, summed by origin. The variances are those of sampling. Valid until the next call. */
const EventSums *recording_cpu_sums(Recording *recording, int64_t from_ns, int64_t to_ns);

static inline Estimate cpu_sample_time(const CpuSample *sample)
{
    /* Time that was accounted without a sample is not a matter of chance. */
    double cpu_ns = (double)sample->cpu_ns;
    return (Estimate){sample->cpu_ns, sample->count ? cpu_ns * cpu_ns / sample->count : 0};
}

/* As wait_list_range(), for the thread with this index. */
Waits recording_waits(Recording *recording, uint32_t thread, int64_t from_ns, int64_t to_ns);

static inline const WaitScene *recording_wait_scene(const Recording *recording, const Wait *wait)
{
    return interner_get(&recording->wait_scenes, wait->scene);
}

/* When a thread ended, by itself or with its process; at the latest, when the trace does. */
int64_t recording_thread_end(const Recording *recording, uint32_t thread);

/* When a heap ceased to exist, by an exec or with its process; or TIME_NEVER. */
int64_t recording_heap_end(const Recording *recording, const Heap *heap);

/* Whether the heap of the last program that a process ran is recorded. */
static inline bool recording_sees_heap(const Process *process)
{
    return process->heap && process->heap->exec_ns == TIME_NEVER;
}

static inline Origin recording_origin(const Recording *recording, OriginId id)
{
    return recording->origins.items[id.index];
}
