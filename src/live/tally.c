#include "live/tally.h"

#include "base/error.h"
#include "model/value_limit.h"

enum {
    TOP_ROWS = 5,
    /* If names are slower than this many records, they are not waited for. */
    MAX_WAITING = 1024,
};

/* The sums at the beginning of the interval. */
typedef struct {
    int64_t time_ns;
    Weight allocated;
    int64_t cpu_ns;
} Baseline;

struct Tally {
    TallyMode mode;
    StatsStyle style;
    TallyOutput output;
    void *context;
    TraceReader *reader;

    bool has_settings;
    Sections sections;
    uint32_t interval_reasons; /* the ticks that end an interval */
    bool records_cpu;
    bool records_heap;

    Places *places;
    Heaps *heaps;
    Census *census;
    LiveCollectors *collectors;
    Estimate cpu_ns;
    Estimate losses[LOSS_KIND_COUNT];
    Baseline baseline;
    uint32_t segment_count;
    bool has_ticked;
    TraceTick last_tick;
    bool has_ended;

    GQueue waiting;        /* of Figures, oldest first */
    Figures *takes_ledger; /* in TALLY_LATEST: the one that waits, until more readings begin */
};

static void figures_free(void *data)
{
    Figures *figures = data;
    ranking_clear(&figures->top_cpu);
    ranking_clear(&figures->top_heap);
    g_free(figures);
}

static void give_out_oldest(Tally *tally)
{
    Figures *figures = g_queue_pop_head(&tally->waiting);
    ranking_settle(&figures->top_cpu, TOP_ROWS);
    ranking_settle(&figures->top_heap, TOP_ROWS);
    g_autofree char *line = figures_line(figures, tally->sections);
    tally->output(tally->context, line, figures->tick.time_ns);
    figures_free(figures);
}

static bool needs_names(const Figures *figures, int64_t named_until_ns)
{
    return (figures->top_cpu.count || figures->top_heap.count) &&
           figures->tick.time_ns >= named_until_ns;
}

static void give_out_named(Tally *tally, int64_t named_until_ns)
{
    while (tally->mode == TALLY_INTERVALS && tally->waiting.length &&
           (tally->waiting.length > MAX_WAITING ||
            !needs_names(g_queue_peek_head(&tally->waiting), named_until_ns)))
        give_out_oldest(tally);
}

/* Then what was never freed counts as live, as it does in `top`. */
static bool is_over(const Figures *figures)
{
    return figures->tick.reasons & TICK_END || !figures->count.processes;
}

static void take_heap_figures(const Tally *tally, Figures *figures)
{
    HeapSums sums = heaps_sums(tally->heaps);
    bool is_start = figures->tick.reasons & TICK_START, is_end = is_over(figures);
    figures->knows_allocated = tally->records_heap && (sums.has_seen_any || is_start);
    figures->knows_live =
        figures->knows_allocated && !sums.unknown_count && (sums.heap_count || is_start || is_end);
    figures->live = sums.live;
    if (is_end)
        weight_add(&figures->live, sums.left);
    figures->allocated = sums.allocated;
    figures->interval_bytes = sums.allocated.bytes.value - tally->baseline.allocated.bytes.value;
    figures->interval_objects =
        sums.allocated.objects.value - tally->baseline.allocated.objects.value;
    figures->heap_count = sums.heap_count;

    Estimate lost = tally->losses[LOSS_ALLOCATIONS];
    estimate_add(&lost, tally->losses[LOSS_FREES]);
    figures->lost_heap_events = lost.value;
}

static Figures figures_at(Tally *tally, const TraceTick *tick)
{
    Figures figures = {
        .tick = *tick,
        .interval_ns = MAX(tick->time_ns - tally->baseline.time_ns, 0),
        .count = census_count(tally->census),
        .memory = census_memory(tally->census),
        .knows_cpu = tally->records_cpu,
        .cpu_ns = tally->cpu_ns.value,
        .interval_cpu_ns = tally->cpu_ns.value - tally->baseline.cpu_ns,
        .lost_samples = tally->losses[LOSS_CPU_SAMPLES].value,
        .gc = live_collectors_sums(tally->collectors),
    };
    take_heap_figures(tally, &figures);
    return figures;
}

static Figures *take_figures(Tally *tally, const TraceTick *tick)
{
    Figures *figures = g_new(Figures, 1);
    *figures = figures_at(tally, tick);
    if (tally->sections & SECTION_TOP)
        places_rank(tally->places, is_over(figures), &figures->top_cpu, &figures->top_heap);
    return figures;
}

static void keep_if_latest(Tally *tally, const TraceTick *tick)
{
    const Figures *kept = g_queue_peek_head(&tally->waiting);
    if (kept && kept->tick.reasons & TICK_REQUEST && !(tick->reasons & TICK_REQUEST))
        return;
    g_queue_clear_full(&tally->waiting, figures_free);
    tally->takes_ledger = take_figures(tally, tick);
    g_queue_push_tail(&tally->waiting, tally->takes_ledger);
}

static void take_late_ledgers(Tally *tally)
{
    if (tally->takes_ledger)
        tally->takes_ledger->memory = census_memory(tally->census);
    tally->takes_ledger = NULL;
}

static void add_tick(Tally *tally, const TraceTick *tick)
{
    bool ends_interval = tick->reasons & tally->interval_reasons;
    tally->has_ticked = true;
    tally->last_tick = *tick;
    if (tally->mode == TALLY_LATEST)
        keep_if_latest(tally, tick);
    else if (tally->mode == TALLY_INTERVALS && ends_interval)
        g_queue_push_tail(&tally->waiting, take_figures(tally, tick));
    if (!ends_interval)
        return;

    tally->baseline =
        (Baseline){tick->time_ns, heaps_sums(tally->heaps).allocated, tally->cpu_ns.value};
    places_end_interval(tally->places);
    live_collectors_end_interval(tally->collectors);
    give_out_named(tally, 0);
}

static bool add_settings(Tally *tally, const TraceSettings *settings, GError **error)
{
    if (settings->heap_interval_bytes >= VALUE_LIMIT)
        return error_set(error, "its heap interval is impossibly large");
    if (tally->has_settings)
        return true;
    tally->has_settings = true;

    const char *options = tally->style.options ? tally->style.options : settings->stats_options;
    sections_parse(options, &tally->sections, NULL);
    if (tally->style.json)
        tally->sections |= SECTIONS_AS_JSON;
    bool has_interval = settings->stats_interval_ns || settings->stats_interval_bytes;
    tally->interval_reasons = TICK_START | TICK_END | (has_interval ? TICK_STATS : TICK_MEMORY);
    tally->records_cpu = settings->cpu_source != CPU_SOURCE_NONE;
    tally->records_heap = settings->heap_mode != HEAP_MODE_OFF;
    heaps_set_sampling(tally->heaps, settings);
    return true;
}

static bool add_cpu_sample(Tally *tally, const TraceCpuSample *sample, GError **error)
{
    if (sample->cpu_ns >= VALUE_LIMIT)
        return error_set(error, "a CPU sample is impossibly long");
    estimate_add(&tally->cpu_ns, (Estimate){.value = (int64_t)sample->cpu_ns});
    if (tally->mode == TALLY_SILENT)
        return true;
    Place *place = places_of_stack(tally->places, sample->stack);
    place->cpu_ns += sample->cpu_ns;
    places_list(tally->places, place);
    return true;
}

bool tally_add(void *context, const TraceRecord *record, GError **error)
{
    Tally *tally = context;
    if (record->kind == TRACE_MEMORY)
        take_late_ledgers(tally);
    if (!census_add(tally->census, record, error) ||
        !live_collectors_add(tally->collectors, record, error))
        return false;

    switch (record->kind) {
    case TRACE_SEGMENT:
        tally->has_ended = false;
        if (!tally->segment_count++ && record->segment.index)
            tally->baseline.time_ns = record->segment.time_ns;
        return places_add(tally->places, record, error);
    case TRACE_STRING:
    case TRACE_MODULE:
    case TRACE_FRAME:
    case TRACE_STACK:
    case TRACE_SYMBOL:
        return places_add(tally->places, record, error);
    case TRACE_SETTINGS:
        return add_settings(tally, &record->settings, error);
    case TRACE_CPU_SAMPLE:
        return add_cpu_sample(tally, &record->cpu_sample, error);
    case TRACE_LOSS:
        if (record->loss.kind < LOSS_KIND_COUNT)
            estimate_add(&tally->losses[record->loss.kind],
                         (Estimate){.value = (int64_t)MIN(record->loss.count, VALUE_LIMIT)});
        break;
    case TRACE_TICK:
        add_tick(tally, &record->tick);
        break;
    case TRACE_WATERMARK:
        give_out_named(tally, record->watermark_ns);
        break;
    case TRACE_END:
        tally->has_ended = true;
        give_out_named(tally, TIME_NEVER);
        break;
    default:
        break;
    }
    return true;
}

Tally *tally_new(TallyMode mode, StatsStyle style, TallyOutput output, void *context)
{
    Tally *tally = g_new(Tally, 1);
    *tally = (Tally){mode, style, output, context, .reader = trace_reader_new(tally_add, tally)};
    tally->places = places_new();
    tally->heaps = heaps_new(tally->places);
    tally->census = census_new(tally->heaps);
    tally->collectors = live_collectors_new(tally->census);
    return tally;
}

void tally_free(Tally *tally)
{
    g_queue_clear_full(&tally->waiting, figures_free);
    live_collectors_free(tally->collectors);
    census_free(tally->census);
    heaps_free(tally->heaps);
    places_free(tally->places);
    trace_reader_free(tally->reader);
    g_free(tally);
}

TraceReader *tally_reader(Tally *tally)
{
    return tally->reader;
}

Heaps *tally_heaps(Tally *tally)
{
    return tally->heaps;
}

Figures tally_figures(Tally *tally)
{
    TraceTick tick = tally->last_tick;
    tick.reasons &= TICK_END;
    return figures_at(tally, &tick);
}

void tally_finish(Tally *tally)
{
    take_late_ledgers(tally);
    while (tally->waiting.length)
        give_out_oldest(tally);
}

bool tally_has_ticked(const Tally *tally)
{
    return tally->has_ticked;
}

bool tally_has_ended(const Tally *tally)
{
    return tally->has_ended;
}
