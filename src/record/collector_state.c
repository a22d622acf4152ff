#include "record/collector_state.h"

#include "record/api_events.h"

/* More than three years, and sums of many in nanoseconds stay within 64 bits. */
#define LARGEST_TICKS (UINT64_C(1) << 50)

static void add_sentence(GString *note, const char *sentence)
{
    g_string_append_printf(note, "%s%s", note->len ? " " : "", sentence);
}

static char *describe_gaps(const Collector *collector)
{
    GString *note = g_string_new(NULL);
    if (collector->access == GC_ACCESS_STRIPPED)
        add_sentence(note,
                     "The runtime is linked statically and the program is stripped, so its "
                     "counters cannot be found. Keep the symbols, or link the shared runtime.");
    if (collector->access == GC_ACCESS_UNKNOWN)
        add_sentence(note, "This version of the runtime is unknown, so nothing of it is measured.");
    if (collector->access == GC_ACCESS_COUNTERS) {
        add_sentence(note, collector->has_agent
                               ? "The runtime is linked statically, or has no call to intercept."
                               : "The program runs without the agent.");
        if (collector->knowledge & GC_KNOWS_COUNT)
            add_sentence(note, "The totals are its own counters, with any shutdown collection.");
        add_sentence(note, "Single collections and pauses, their stacks, and allocations are "
                           "missing.");
        if (collector->is_unreadable)
            add_sentence(note, "Its counters could not be read from outside.");
        else if (collector->has_agent)
            add_sentence(note, "Unless it ends through exit(), so is its last tenth of a second.");
        else
            add_sentence(note, "So are the heap's size and its last tenth of a second.");
    }
    if (collector->is_inherited)
        add_sentence(note, "The runtime's own figures include its parent's from before the fork.");
    else if (collector->has_missed)
        add_sentence(note, "Some collections are counted, but were not seen and are not timed.");
    return g_string_free(note, FALSE);
}

void collector_declare(Collector *collector, Journal *journal)
{
    g_autofree char *note = describe_gaps(collector);
    journal_write(journal, TRACE_COLLECTOR,
                  .collector = {collector->totals.collector, collector->process,
                                collector->declared_ns, collector->knowledge, collector->name,
                                collector->version, note});
}

void collector_learn(Collector *collector, Journal *journal, uint32_t knowledge)
{
    if (knowledge & ~collector->knowledge) {
        collector->knowledge |= knowledge;
        collector_declare(collector, journal);
    }
}

void collector_write_totals(Collector *collector, Journal *journal, int64_t time_ns)
{
    if (!collector->has_news)
        return;
    collector->has_news = false;
    collector->totals.time_ns = MAX(collector->totals.time_ns, time_ns);
    journal_write(journal, TRACE_GC_TOTALS, .gc_totals = collector->totals);
}

/* A collection that begins inside another means that the first was given up. */
void collector_begin_span(Collector *collector, const Journal *journal, const AgentEvent *event,
                          SondeGcSpan span)
{
    bool is_shutdown = span == SONDE_GC_SHUTDOWN;
    if (is_shutdown || span == SONDE_GC_COLLECTION) {
        span = SONDE_GC_COLLECTION;
        collector->collection = (TraceCollection){.is_shutdown = is_shutdown};
    } else if (collector->spans[span].is_open) {
        return;
    }
    collector->spans[span] = (GcSpan){true, event->time_ns, api_event_stack(journal, event)};
}

static uint64_t close_span(GcSpan *span, int64_t time_ns)
{
    span->is_open = false;
    return (uint64_t)MAX(time_ns - span->since_ns, 0);
}

static void end_pause(Collector *collector, Journal *journal, const AgentEvent *event)
{
    GcSpan *pause = &collector->spans[SONDE_GC_PAUSE];
    const GcSpan *whole = &collector->spans[SONDE_GC_COLLECTION];
    uint64_t duration_ns = close_span(pause, event->time_ns);
    collector->totals.pause_ns += duration_ns;
    collector->totals.max_pause_ns = MAX(collector->totals.max_pause_ns, duration_ns);
    collector_learn(collector, journal, GC_KNOWS_PAUSES);
    if (!event->is_paused)
        journal_write(
            journal, TRACE_GC_PAUSE,
            .gc_pause = {collector->totals.collector, event->thread->key, pause->since_ns,
                         duration_ns,
                         !pause->stack.index && whole->is_open ? whole->stack : pause->stack,
                         whole->is_open && collector->collection.is_shutdown});
}

static void write_collection(Collector *collector, Journal *journal, const AgentEvent *event)
{
    TraceCollection *collection = &collector->collection;
    collection->collector = collector->totals.collector;
    collection->thread = event->thread->key;
    collection->heap_bytes = collector->totals.heap_bytes;
    collector->collections_seen++;
    if (!event->is_paused)
        journal_write(journal, TRACE_COLLECTION, .collection = *collection);
    *collection = (TraceCollection){0};
}

/* What is still open inside it ends with it. */
static void end_collection(Collector *collector, Journal *journal, const AgentEvent *event)
{
    for (SondeGcSpan inner = SONDE_GC_PAUSE; inner < SONDE_GC_SHUTDOWN; inner++)
        collector_end_span(collector, journal, event, inner);
    GcSpan *whole = &collector->spans[SONDE_GC_COLLECTION];
    collector->collection.time_ns = whole->since_ns;
    collector->collection.stack = whole->stack;
    collector->collection.duration_ns = close_span(whole, event->time_ns);
    collector->totals.total_ns += collector->collection.duration_ns;
    write_collection(collector, journal, event);
    collector->totals.collections = MAX(collector->totals.collections, collector->collections_seen);
}

void collector_end_span(Collector *collector, Journal *journal, const AgentEvent *event,
                        SondeGcSpan span)
{
    if (span == SONDE_GC_SHUTDOWN)
        span = SONDE_GC_COLLECTION;
    if (!collector->spans[span].is_open)
        return;
    collector->has_news = true;
    if (span == SONDE_GC_COLLECTION) {
        end_collection(collector, journal, event);
    } else if (span == SONDE_GC_PAUSE) {
        end_pause(collector, journal, event);
    } else {
        GcPhase phase = PHASE_PREP + (span - SONDE_GC_PREP);
        uint64_t duration_ns = close_span(&collector->spans[span], event->time_ns);
        collector->collection.phase_ns[phase] += duration_ns;
        collector->totals.phase_ns[phase] += duration_ns;
        collector_learn(collector, journal, 1U << phase);
    }
}

void collector_owe(const Collector *collector, Journal *journal)
{
    for (size_t i = 0; i < G_N_ELEMENTS(collector->spans); i++) {
        if (collector->spans[i].is_open)
            journal_owe(journal, collector->spans[i].since_ns);
    }
}

static void raise_to(Collector *collector, uint64_t *figure, uint64_t value)
{
    collector->has_news |= value > *figure;
    *figure = MAX(*figure, value);
}

void collector_set_heap(Collector *collector, Journal *journal, uint64_t size_bytes)
{
    collector_learn(collector, journal, GC_KNOWS_HEAP);
    collector->has_news |= size_bytes != collector->totals.heap_bytes;
    collector->totals.heap_bytes = size_bytes;
    raise_to(collector, &collector->totals.max_heap_bytes, size_bytes);
}

/* The count goes up before a collection ends, so only one that is read between two tells. */
void collector_set_count(Collector *collector, Journal *journal, uint64_t collections)
{
    raise_to(collector, &collector->totals.collections, collections);
    bool is_under_way = collector->spans[SONDE_GC_COLLECTION].is_open;
    if (collections > collector->collections_seen + is_under_way && !collector->has_missed) {
        collector->has_missed = true;
        collector_declare(collector, journal);
    }
}

static bool are_plausible(const uint64_t *values)
{
    for (int i = 0; i < DRUNTIME_COUNTER_COUNT; i++) {
        if (values[i] >= LARGEST_TICKS)
            return false;
    }
    return true;
}

/* A reading from outside may be newer than an event that is handled after it. */
bool collector_set_counters(Collector *collector, Journal *journal, const uint64_t *values)
{
    if (!are_plausible(values))
        return false;
    TraceGcTotals *totals = &collector->totals;
    raise_to(collector, &totals->collections, values[DRUNTIME_COLLECTIONS]);
    raise_to(collector, &totals->pause_ns, values[DRUNTIME_PAUSE] * DRUNTIME_TICK_NS);
    raise_to(collector, &totals->max_pause_ns, values[DRUNTIME_MAX_PAUSE] * DRUNTIME_TICK_NS);
    totals->total_ns = 0;
    for (GcPhase phase = PHASE_PREP; phase <= PHASE_SWEEP; phase++) {
        raise_to(collector, &totals->phase_ns[phase],
                 values[DRUNTIME_PREP + phase] * DRUNTIME_TICK_NS);
        totals->total_ns += totals->phase_ns[phase];
    }
    collector->has_news |= !(collector->knowledge & GC_KNOWS_COUNT);
    collector_learn(collector, journal,
                    GC_KNOWS_COUNT | GC_KNOWS_TIME | GC_KNOWS_PAUSES | 1 << PHASE_PREP |
                        1 << PHASE_MARK | 1 << PHASE_SWEEP);
    return true;
}

/* The pause begins with the cycle. The forking collector takes two cycles for a collection, and
 * the first only pauses. */
bool collector_add_cycle(Collector *collector, Journal *journal, const AgentEvent *event,
                         const ChannelGcCounters *cycle)
{
    if (!are_plausible(cycle->values))
        return false;
    int64_t start_ns = event->time_ns - (int64_t)MIN(cycle->age_ns, (uint64_t)event->time_ns);
    StackId stack = event->slots[event->header.slot];
    bool is_shutdown = cycle->is_shutdown != 0;
    if (!event->is_paused)
        journal_write(journal, TRACE_GC_PAUSE,
                      .gc_pause = {collector->totals.collector, event->thread->key, start_ns,
                                   cycle->values[DRUNTIME_PAUSE] * DRUNTIME_TICK_NS, stack,
                                   is_shutdown});

    TraceCollection *collection = &collector->collection;
    if (!collection->duration_ns)
        collection->time_ns = start_ns;
    for (GcPhase phase = PHASE_PREP; phase <= PHASE_SWEEP; phase++) {
        uint64_t duration_ns = cycle->values[DRUNTIME_PREP + phase] * DRUNTIME_TICK_NS;
        collection->phase_ns[phase] += duration_ns;
        collection->duration_ns += duration_ns;
    }
    if (cycle->values[DRUNTIME_COLLECTIONS]) {
        collection->stack = stack;
        collection->is_shutdown = is_shutdown;
        write_collection(collector, journal, event);
    }
    return true;
}

void collector_carry(Collector *collector, Journal *journal)
{
    for (size_t i = 0; i < G_N_ELEMENTS(collector->spans); i++) {
        GcSpan *span = &collector->spans[i];
        span->stack = span->is_open ? journal_carry(journal, span->stack) : (StackId){0};
    }
    collector_declare(collector, journal);
    journal_write(journal, TRACE_GC_TOTALS, .gc_totals = collector->totals);
}

void collector_free(Collector *collector)
{
    g_free(collector->name);
    g_free(collector->version);
    g_free(collector);
}
