/* Keeps each process's garbage collectors up to date: from its agent's events, and by reading from
 * outside the counters of a runtime that has no call to intercept. */
#include "base/units.h"
#include "record/api_events.h"
#include "record/collector_state.h"
#include "record/druntime_search.h"
#include "record/instrument.h"
#include "record/procfs.h"

#include <errno.h>

#define LARGEST_BYTES (UINT64_C(1) << 47)

/* A younger program is likely to get an agent yet, or to be a vfork that is about to exec. */
static const int64_t SETTLING_NS = 50 * NS_PER_MS;

typedef struct {
    Collector *by_number[COLLECTOR_LIMIT];
    bool is_forked;
    uint32_t searched_version; /* of the address space, plus one */
} Collectors;

static Collectors *collectors_of(Process *process)
{
    void **slot = &process->instruments[INSTRUMENT_COLLECTORS];
    if (!*slot)
        *slot = g_new0(Collectors, 1);
    return *slot;
}

/* The session's slot holds the number of keys that have been given out. */
static uint32_t new_key(Session *session)
{
    void **slot = &session->instruments[INSTRUMENT_COLLECTORS];
    *slot = GUINT_TO_POINTER(GPOINTER_TO_UINT(*slot) + 1);
    return GPOINTER_TO_UINT(*slot);
}

static void describe(Session *session, Process *process, const ChannelCollector *description,
                     int64_t time_ns)
{
    Collectors *all = collectors_of(process);
    uint32_t number = description->collector;
    Collector *collector = all->by_number[number];
    if (!collector) {
        collector = all->by_number[number] = g_new0(Collector, 1);
        collector->totals.collector = new_key(session);
        collector->process = process->key;
        collector->declared_ns = time_ns;
        collector->is_inherited = all->is_forked && number < COLLECTOR_FIRST_REGISTERED;
    }
    g_free(collector->name);
    g_free(collector->version);
    collector->name = g_strndup(description->name, sizeof description->name);
    collector->version = g_strndup(description->version, sizeof description->version);
    collector->access = description->access;
    collector->code = description->code;
    collector->has_agent = process->has_agent;
    memcpy(collector->counters, description->counters, sizeof collector->counters);

    if (collector->access == GC_ACCESS_SPANS || collector->access == GC_ACCESS_CYCLES) {
        collector->knowledge |= GC_KNOWS_COUNT | GC_KNOWS_TIME | GC_KNOWS_EACH;
        collector->has_news = true;
    }
    if (collector->access == GC_ACCESS_CYCLES)
        collector->knowledge |=
            GC_KNOWS_PAUSES | 1 << PHASE_PREP | 1 << PHASE_MARK | 1 << PHASE_SWEEP;
    if (description->sees_allocations)
        collector->knowledge |= GC_KNOWS_ALLOCATIONS;
    collector_declare(collector, &session->journal);
    collector_write_totals(collector, &session->journal, time_ns);
}

/* Leaves out the runtime's frames at the leaf, unless there are no others. */
static StackId without_runtime(const Journal *journal, const Process *process,
                               const Collector *collector, StackId stack)
{
    const Mapping *runtime = address_space_find(&process->space, collector->code);
    if (!runtime || !runtime->module)
        return stack;
    for (StackId at = stack; at.index;) {
        TraceStack node = trace_tables_stack(&journal->tables, at);
        if (trace_tables_frame(&journal->tables, node.frame).module.number !=
            runtime->module->key.number)
            return at;
        at = node.callers;
    }
    return stack;
}

static void add_allocation(Session *session, Collector *collector, const AgentEvent *event,
                           uint64_t size_bytes)
{
    if (event->is_paused)
        return;
    Journal *journal = &session->journal;
    collector_learn(collector, journal, GC_KNOWS_ALLOCATIONS);
    StackId stack = without_runtime(journal, event->thread->process, collector,
                                    api_event_stack(journal, event));
    journal_write(journal, TRACE_GC_ALLOC,
                  .gc_alloc = {collector->totals.collector, event->thread->key, event->time_ns,
                               stack, size_bytes});
}

static bool on_value(Session *session, Collector *collector, const AgentEvent *event,
                     const ChannelGcValue *said)
{
    Journal *journal = &session->journal;
    unsigned kind = event->header.kind;
    bool is_span = kind == EVENT_GC_BEGIN || kind == EVENT_GC_END;
    if (said->value >= (is_span ? SONDE_GC_SHUTDOWN + 1 : LARGEST_BYTES))
        return false;

    if (kind == EVENT_GC_BEGIN) {
        collector_begin_span(collector, journal, event, (SondeGcSpan)said->value);
    } else if (kind == EVENT_GC_END) {
        collector_end_span(collector, journal, event, (SondeGcSpan)said->value);
    } else if (kind == EVENT_GC_COUNT) {
        collector_set_count(collector, journal, said->value);
    } else if (kind == EVENT_GC_ALLOCATE) {
        add_allocation(session, collector, event, said->value);
    } else {
        if (said->collector >= COLLECTOR_FIRST_REGISTERED &&
            said->value > collector->totals.heap_bytes)
            region_map_give_to_collector(&event->thread->process->heap.regions, event->thread->tid,
                                         said->value - collector->totals.heap_bytes);
        collector_set_heap(collector, journal, said->value);
    }
    return true;
}

static Collector *find_collector(const AgentEvent *event, uint64_t number)
{
    const Collectors *all = event->thread->process->instruments[INSTRUMENT_COLLECTORS];
    return all && number < COLLECTOR_LIMIT ? all->by_number[number] : NULL;
}

static bool handle(Session *session, const AgentEvent *event)
{
    Journal *journal = &session->journal;
    unsigned kind = event->header.kind;
    if (kind == EVENT_GC_DECLARE) {
        ChannelCollector description;
        if (!agent_event_copy(event, &description, sizeof description) ||
            description.collector >= COLLECTOR_LIMIT || description.access >= GC_ACCESS_COUNT)
            return false;
        describe(session, event->thread->process, &description, event->time_ns);
        return true;
    }

    Collector *collector;
    if (kind == EVENT_GC_COUNTERS || kind == EVENT_GC_CYCLE) {
        ChannelGcCounters said;
        if (!agent_event_copy(event, &said, sizeof said) ||
            !(collector = find_collector(event, said.collector)) ||
            !(kind == EVENT_GC_CYCLE ? collector_add_cycle(collector, journal, event, &said)
                                     : collector_set_counters(collector, journal, said.values)))
            return false;
    } else {
        ChannelGcValue said;
        if (kind > EVENT_GC_COUNT || !agent_event_copy(event, &said, sizeof said) ||
            !(collector = find_collector(event, said.collector)))
            return false;
        if (!on_value(session, collector, event, &said))
            journal->lost[LOSS_GC_EVENTS]++; /* a program may pass any size to the API */
    }
    if (!collector->spans[SONDE_GC_COLLECTION].is_open)
        collector_write_totals(collector, journal, event->time_ns);
    return true;
}

/* An agent would have told us. What looks stripped may have yet to load the shared runtime. */
static void search_files(Session *session, Process *process, int64_t time_ns)
{
    if (process->has_agent || process->is_loading)
        return;
    Collectors *all = collectors_of(process);
    const Collector *known = all->by_number[COLLECTOR_DRUNTIME];
    if ((known && known->access != GC_ACCESS_STRIPPED) ||
        all->searched_version == process->space.version + 1)
        return;
    all->searched_version = process->space.version + 1;
    ChannelCollector description = {.collector = COLLECTOR_DRUNTIME, .name = "druntime"};
    if (druntime_search(&process->space, &description))
        describe(session, process, &description, time_ns);
}

/* They lie side by side, so one read gives a single moment, and asks for the process's lock once.
 */
static void read_counters(Session *session, const Process *process, Collector *collector)
{
    uint64_t first = UINT64_MAX, last = 0, words[512];
    for (int i = 0; i < DRUNTIME_COUNTER_COUNT; i++) {
        first = MIN(first, collector->counters[i]);
        last = MAX(last, collector->counters[i]);
    }
    uint32_t tid = procfs_thread_with_memory(process->pid);
    if (!tid || !memory_probe_passes(&session->memory_probe, tid, first))
        return;

    size_t size = last - first + sizeof *words;
    errno = 0;
    if (last - first >= sizeof words - sizeof *words ||
        procfs_read_memory(tid, first, words, size) != size) {
        if (errno != ESRCH && errno != EFAULT && !collector->is_unreadable) {
            collector->is_unreadable = true;
            collector_declare(collector, &session->journal);
        }
        return;
    }
    uint64_t values[DRUNTIME_COUNTER_COUNT];
    for (int i = 0; i < DRUNTIME_COUNTER_COUNT; i++)
        values[i] = words[(collector->counters[i] - first) / sizeof *words];

    /* After an exec that we have yet to hear of, the addresses are another program's. */
    g_autofree char *executable = procfs_executable(process->pid);
    if (executable && process->executable && g_str_has_prefix(executable, process->executable))
        collector_set_counters(collector, &session->journal, values);
}

static void keep_up(Session *session, int64_t now_ns)
{
    tasks_each (Process, process, session->tasks.processes) {
        if (now_ns - process->program_start_ns > SETTLING_NS)
            search_files(session, process, now_ns - 1);
        Collectors *all = process->instruments[INSTRUMENT_COLLECTORS];
        Collector *collector = all ? all->by_number[COLLECTOR_DRUNTIME] : NULL;
        if (collector && collector->access == GC_ACCESS_COUNTERS) {
            read_counters(session, process, collector);
            collector_write_totals(collector, &session->journal, now_ns - 1);
        }
        for (size_t i = 0; all && i < COLLECTOR_LIMIT; i++) {
            if (all->by_number[i])
                collector_owe(all->by_number[i], &session->journal);
        }
    }
}

static void begin_program(G_GNUC_UNUSED Session *session, Process *process, Process *parent,
                          G_GNUC_UNUSED int64_t time_ns)
{
    const Collectors *inherited = parent ? parent->instruments[INSTRUMENT_COLLECTORS] : NULL;
    if (inherited &&
        (inherited->by_number[COLLECTOR_DRUNTIME] || inherited->by_number[COLLECTOR_BOEHM]))
        collectors_of(process)->is_forked = true;
}

static void checkpoint(Session *session)
{
    tasks_each (Process, process, session->tasks.processes) {
        Collectors *all = process->instruments[INSTRUMENT_COLLECTORS];
        for (size_t i = 0; all && i < COLLECTOR_LIMIT; i++) {
            if (all->by_number[i])
                collector_carry(all->by_number[i], &session->journal);
        }
    }
}

/* A program with no agent may be gone before any reading, and still gets its note. */
static void end_program(Session *session, Process *process)
{
    int64_t time_ns = session->journal.time.round_start_ns;
    if (process->awaits_agent)
        search_files(session, process, MAX(time_ns, process->program_start_ns));
    g_autofree Collectors *all = g_steal_pointer(&process->instruments[INSTRUMENT_COLLECTORS]);
    for (size_t i = 0; all && i < COLLECTOR_LIMIT; i++) {
        if (all->by_number[i]) {
            collector_write_totals(all->by_number[i], &session->journal, time_ns);
            collector_free(all->by_number[i]);
        }
    }
}

const Instrument COLLECTOR_INSTRUMENT = {
    .handle = handle,
    .begin_program = begin_program,
    .keep_up = keep_up,
    .checkpoint = checkpoint,
    .end_program = end_program,
};
