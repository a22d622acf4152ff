#include "live/census.h"

#include "base/error.h"
#include "model/ledger.h"
#include "model/value_limit.h"

typedef struct {
    bool has_ended;
    int64_t end_ns;
    bool saw_exec;
    uint32_t threads;
    uint32_t threads_started;
    LiveHeap *heap;            /* NULL if it is not seen */
    uint64_t first_own_serial; /* blocks before it were inherited */
    uint64_t read_in;          /* the round of `reading`, or 0 */
    TraceMemory reading;
    bool has_ledger;
    TraceLedger ledger;
} Member;

/* Keys rise, so one that an earlier segment had reached is only being declared again. */
typedef struct {
    GHashTable *members; /* by key */
    uint32_t last_key;
    uint32_t last_old_key;
    VEC(uint32_t) ended; /* and not yet removed, because an end can overtake heap events */
} Roll;

struct Census {
    Heaps *heaps;
    Roll processes;
    Roll threads; /* each has its process's member */
    uint64_t threads_of_the_gone;
    uint64_t round;     /* counts ticks from 1; readings belong to the next */
    uint64_t last_read; /* the last round that had a reading */
};

static Member *find(const Roll *roll, uint32_t key)
{
    return g_hash_table_lookup(roll->members, GUINT_TO_POINTER(key));
}

static bool is_new(const Roll *roll, uint32_t key)
{
    return key > roll->last_old_key && !find(roll, key);
}

static void enrol(Roll *roll, uint32_t key, Member *member)
{
    g_hash_table_insert(roll->members, GUINT_TO_POINTER(key), member);
    roll->last_key = MAX(roll->last_key, key);
}

static void roll_clear(Roll *roll)
{
    g_hash_table_unref(roll->members);
    vec_clear(&roll->ended);
}

/* A member is counted once for itself and once for each thread. */
static Roll roll_new(void)
{
    return (Roll){.members = g_hash_table_new_full(NULL, NULL, NULL, g_rc_box_release)};
}

Census *census_new(Heaps *heaps)
{
    Census *census = g_new(Census, 1);
    *census = (Census){heaps, roll_new(), roll_new(), .round = 1};
    return census;
}

void census_free(Census *census)
{
    roll_clear(&census->threads);
    roll_clear(&census->processes);
    g_free(census);
}

static void add_process(Census *census, ProcessKey key)
{
    if (is_new(&census->processes, key.number))
        enrol(&census->processes, key.number, g_rc_box_new0(Member));
}

static void add_thread(Census *census, const TraceThread *thread)
{
    Member *member = find(&census->processes, thread->process.number);
    if (!member || !is_new(&census->threads, thread->key.number))
        return;
    enrol(&census->threads, thread->key.number, g_rc_box_acquire(member));
    member->threads++;
    member->threads_started++;
}

static void end_heap(Census *census, Member *member, int64_t time_ns, uint64_t first_left_serial)
{
    if (member->heap)
        heaps_end(census->heaps, g_steal_pointer(&member->heap), time_ns, first_left_serial);
}

static void add_program(Census *census, const TraceProgram *program)
{
    Member *member = find(&census->processes, program->process.number);
    if (!member || !program->is_exec)
        return;
    end_heap(census, member, program->time_ns, UINT64_MAX);
    member->saw_exec = true;
    member->first_own_serial = 0;
    member->has_ledger = false;
}

static void end_process(Census *census, const TraceProcessEnd *end)
{
    Member *member = find(&census->processes, end->process.number);
    if (!member || member->has_ended)
        return;
    member->has_ended = true;
    member->end_ns = end->time_ns;
    vec_push(&census->processes.ended, end->process.number);
}

static bool is_last_read(const Census *census, const Member *member)
{
    return member->read_in && member->read_in == census->last_read;
}

/* The kernel counts threads that the recorder has not met. */
static uint32_t threads_started(const Member *member)
{
    return MAX(member->threads_started, member->reading.threads_started);
}

/* An ended process stays for as long as its reading is the last known. */
static void sweep(Census *census)
{
    vec_each (key, &census->threads.ended) {
        Member *member = find(&census->threads, *key);
        if (member)
            member->threads--;
        g_hash_table_remove(census->threads.members, GUINT_TO_POINTER(*key));
    }
    census->threads.ended.count = 0;

    size_t kept = 0;
    vec_each (key, &census->processes.ended) {
        Member *member = find(&census->processes, *key);
        end_heap(census, member, member->end_ns, member->first_own_serial);
        if (is_last_read(census, member)) {
            census->processes.ended.items[kept++] = *key;
            continue;
        }
        census->threads_of_the_gone += threads_started(member);
        g_hash_table_remove(census->processes.members, GUINT_TO_POINTER(*key));
    }
    census->processes.ended.count = kept;
}

static void begin_segment(Census *census, int64_t time_ns)
{
    sweep(census);
    g_autoptr(GList) members = g_hash_table_get_values(census->processes.members);
    for (GList *link = members; link; link = link->next)
        ((Member *)link->data)->heap = NULL;
    heaps_begin_segment(census->heaps, time_ns);
    census->processes.last_old_key = census->processes.last_key;
    census->threads.last_old_key = census->threads.last_key;
}

static void start_heap(Census *census, const TraceHeapStart *start)
{
    Member *member = find(&census->processes, start->process.number);
    if (!member || member->heap || member->has_ended)
        return;
    const Member *parent = find(&census->processes, start->inherited_from.number);
    member->heap = heaps_start(census->heaps, start, parent ? parent->heap : NULL);
    if (start->inherited_from.number)
        member->first_own_serial = start->next_serial;
}

static LiveHeap *require_heap(const Member *member, GError **error)
{
    if (member && member->heap)
        return member->heap;
    error_set(error, "a heap event belongs to no heap that has started");
    return NULL;
}

static bool add_reading(Census *census, const TraceMemory *reading, GError **error)
{
    if ((reading->anonymous_bytes | reading->file_bytes | reading->shared_bytes |
         reading->swap_bytes) >= VALUE_LIMIT)
        return error_set(error, "a memory reading is impossibly large");
    Member *member = find(&census->processes, reading->process.number);
    if (member) {
        member->reading = *reading;
        member->read_in = census->last_read = census->round;
    }
    return true;
}

static bool add_ledger(Census *census, const TraceLedger *ledger, GError **error)
{
    if (!ledger_check(ledger, error))
        return false;
    Member *member = find(&census->processes, ledger->process.number);
    if (member) {
        member->ledger = *ledger;
        member->has_ledger = true;
    }
    return true;
}

bool census_add(Census *census, const TraceRecord *record, GError **error)
{
    LiveHeap *heap;
    switch (record->kind) {
    case TRACE_HEAP_EVENTS:
        heap = require_heap(find(&census->threads, record->heap_event.thread.number), error);
        return heap && heaps_add_event(census->heaps, heap, &record->heap_event, error);
    case TRACE_HEAP_CARRIED:
        heap = require_heap(find(&census->processes, record->heap_carried.process.number), error);
        return heap && heaps_add_carried(census->heaps, heap, &record->heap_carried, error);
    case TRACE_MEMORY:
        return add_reading(census, &record->memory, error);
    case TRACE_LEDGER:
        return add_ledger(census, &record->ledger, error);
    case TRACE_SEGMENT:
        begin_segment(census, record->segment.time_ns);
        break;
    case TRACE_PROCESS:
        add_process(census, record->process.key);
        break;
    case TRACE_PROGRAM:
        add_program(census, &record->program);
        break;
    case TRACE_PROCESS_END:
        end_process(census, &record->process_end);
        break;
    case TRACE_THREAD:
        add_thread(census, &record->thread);
        break;
    case TRACE_THREAD_END:
        vec_push(&census->threads.ended, record->thread_end.thread.number);
        break;
    case TRACE_HEAP_START:
        start_heap(census, &record->heap_start);
        break;
    case TRACE_TICK:
        census->round++;
        sweep(census);
        break;
    case TRACE_WATERMARK:
        sweep(census);
        break;
    default:
        break;
    }
    return true;
}

bool census_is_running(const Census *census, ProcessKey key)
{
    const Member *member = find(&census->processes, key.number);
    return member && !member->has_ended;
}

bool census_saw_exec(const Census *census, ProcessKey key)
{
    const Member *member = find(&census->processes, key.number);
    return member && member->saw_exec;
}

Headcount census_count(const Census *census)
{
    Headcount count = {.threads_started = census->threads_of_the_gone};
    g_autoptr(GList) members = g_hash_table_get_values(census->processes.members);
    for (GList *link = members; link; link = link->next) {
        const Member *member = link->data;
        count.threads_started += threads_started(member);
        if (member->has_ended)
            continue;
        bool was_just_read = member->read_in && member->read_in == census->round - 1;
        count.processes++;
        count.threads += was_just_read ? member->reading.thread_count : member->threads;
    }
    return count;
}

/* Saturates, because a trace can claim any size. */
static void add_bytes(uint64_t *sum, uint64_t bytes)
{
    *sum = MIN(*sum + bytes, VALUE_LIMIT - 1);
}

static void sum_reading(TraceMemory *sum, const TraceMemory *reading)
{
    sum->time_ns = MAX(sum->time_ns, reading->time_ns);
    add_bytes(&sum->anonymous_bytes, reading->anonymous_bytes);
    add_bytes(&sum->file_bytes, reading->file_bytes);
    add_bytes(&sum->shared_bytes, reading->shared_bytes);
    add_bytes(&sum->swap_bytes, reading->swap_bytes);
}

/* What one process does not measure is in its "other", and so in that of the sum. */
static void sum_ledger(TraceLedger *sum, const TraceLedger *ledger)
{
    sum->time_ns = MIN(sum->time_ns, ledger->time_ns);
    sum->sees_heap |= ledger->sees_heap;
    sum->sees_mappings |= ledger->sees_mappings;
    add_bytes(&sum->rss_bytes, ledger->rss_bytes);
    add_bytes(&sum->pss_bytes, ledger->pss_bytes);
    add_bytes(&sum->heap_live_bytes, (uint64_t)ledger_bytes(ledger, LEDGER_HEAP_LIVE));
    add_bytes(&sum->heap_free_bytes, (uint64_t)ledger_bytes(ledger, LEDGER_HEAP_FREE));
    add_bytes(&sum->mapped_bytes, (uint64_t)ledger_bytes(ledger, LEDGER_MAPPED));
    add_bytes(&sum->gc_heap_bytes, ledger->gc_heap_bytes);
    add_bytes(&sum->stacks_bytes, ledger->stacks_bytes);
    add_bytes(&sum->files_bytes, ledger->files_bytes);
    add_bytes(&sum->shared_bytes, ledger->shared_bytes);
    add_bytes(&sum->profiler_bytes, ledger->profiler_bytes);
}

MemorySums census_memory(const Census *census)
{
    MemorySums sums = {.ledger.time_ns = TIME_NEVER};
    g_autoptr(GList) members = g_hash_table_get_values(census->processes.members);
    for (GList *link = members; link; link = link->next) {
        const Member *member = link->data;
        if (!is_last_read(census, member))
            continue;
        sums.process_count++;
        sum_reading(&sums.reading, &member->reading);
        if (member->has_ledger) {
            sums.ledger_count++;
            sum_ledger(&sums.ledger, &member->ledger);
        }
    }
    return sums;
}
