/* A record is built as JSON, and the text is a view of that, so that the two cannot differ. */
#include "live/figures.h"

#include "base/text.h"
#include "base/units.h"
#include "report/ledger.h"

#include <inttypes.h>

static void put_if(json_t *object, const char *key, bool is_known, int64_t value)
{
    json_put(object, key, json_integer_if(is_known, value));
}

static void put_size(json_t *object, const char *key, bool is_known, uint64_t value)
{
    put_if(object, key, is_known, (int64_t)MIN(value, INT64_MAX));
}

/* A requested record also has the ledger that follows its tick. */
static int64_t age_ns(const Figures *figures, int64_t time_ns)
{
    return MAX(figures->tick.time_ns - time_ns, 0);
}

static void put_memory(json_t *memory, const Figures *figures)
{
    const MemorySums *sums = &figures->memory;
    const TraceMemory *reading = &sums->reading;
    bool is_read = sums->process_count > 0;
    bool has_ledger = sums->ledger_count > 0;
    put_size(memory, "rss_bytes", is_read,
             reading->anonymous_bytes + reading->file_bytes + reading->shared_bytes);
    put_size(memory, "pss_bytes", has_ledger && sums->ledger_count == sums->process_count,
             sums->ledger.pss_bytes);
    put_size(memory, "swap_bytes", is_read, reading->swap_bytes);
    put_size(memory, "anonymous_bytes", is_read, reading->anonymous_bytes);
    put_size(memory, "file_bytes", is_read, reading->file_bytes);
    put_size(memory, "shared_bytes", is_read, reading->shared_bytes);
    put_if(memory, "age_ns", is_read, age_ns(figures, reading->time_ns));
    json_put(memory, "ledger", ledger_json(has_ledger ? &sums->ledger : NULL));
    put_if(memory, "ledger_age_ns", has_ledger, age_ns(figures, sums->ledger.time_ns));
    json_put_integer(memory, "ledger_processes", sums->ledger_count);
    json_put_integer(memory, "stacks", figures->tick.stack_count);
    put_size(memory, "stack_bytes", true, figures->tick.stack_bytes);
    put_size(memory, "recorder_rss_bytes", figures->tick.recorder_rss_bytes > 0,
             figures->tick.recorder_rss_bytes);
}

static void put_heap(json_t *heap, const Figures *figures)
{
    bool knows_live = figures->knows_live, knows_allocated = figures->knows_allocated;
    put_if(heap, "live_bytes", knows_live, figures->live.bytes.value);
    put_if(heap, "live_bytes_error", knows_live, estimate_error(figures->live.bytes));
    put_if(heap, "live_objects", knows_live, figures->live.objects.value);
    put_if(heap, "allocated_bytes", knows_allocated, figures->allocated.bytes.value);
    put_if(heap, "allocated_objects", knows_allocated, figures->allocated.objects.value);
    put_if(heap, "interval_bytes", knows_allocated, figures->interval_bytes);
    put_if(heap, "interval_objects", knows_allocated, figures->interval_objects);
    json_put_integer(heap, "processes", figures->heap_count);
    put_if(heap, "lost_events", knows_allocated, figures->lost_heap_events);
}

/* Of the interval, to one decimal. */
static void put_percent(json_t *object, const char *key, const Figures *figures, bool is_known,
                        int64_t part_ns)
{
    json_t *percent = json_null();
    if (is_known && figures->interval_ns > 0)
        percent = json_real(round((double)part_ns / (double)figures->interval_ns * 1000) / 10);
    json_put(object, key, percent);
}

static void put_cpu(json_t *cpu, const Figures *figures)
{
    put_if(cpu, "total_ns", figures->knows_cpu, figures->cpu_ns);
    put_if(cpu, "interval_ns", figures->knows_cpu, figures->interval_cpu_ns);
    put_percent(cpu, "percent", figures, figures->knows_cpu, figures->interval_cpu_ns);
    put_if(cpu, "lost_samples", figures->knows_cpu, figures->lost_samples);
}

static void put_threads(json_t *threads, const Figures *figures)
{
    put_size(threads, "live", true, figures->count.threads);
    put_size(threads, "started", true, figures->count.threads_started);
}

static json_t *ranking_json(const Ranking *ranking, const char *value_key)
{
    json_t *rows = json_array();
    vec_each (share, ranking) {
        json_t *row = json_push_object(rows);
        json_put_text(row, "function", share->place->function);
        put_size(row, value_key, true, share->value);
    }
    return rows;
}

static void put_top(json_t *top, const Figures *figures)
{
    json_put(top, "cpu",
             figures->knows_cpu ? ranking_json(&figures->top_cpu, "cpu_ns") : json_null());
    json_put(top, "heap",
             figures->knows_live ? ranking_json(&figures->top_heap, "live_bytes") : json_null());
}

static json_t *gc_json(const Figures *figures)
{
    const GcSums *sums = &figures->gc;
    if (!sums->collector_count)
        return json_null();
    uint32_t knows = sums->knowledge;
    bool knows_pauses = knows & GC_KNOWS_PAUSES;
    json_t *gc = json_object();
    json_put_integer(gc, "collectors", sums->collector_count);
    put_if(gc, "collections", knows & GC_KNOWS_COUNT, sums->counters.collections);
    put_if(gc, "interval_collections", knows & GC_KNOWS_COUNT, sums->in_interval.collections);
    for (GcPhase phase = 0; phase < PHASE_COUNT; phase++)
        put_if(gc, gc_counters_phase_key(phase), knows & 1u << phase,
               sums->counters.phase_ns[phase]);
    put_if(gc, "total_ns", knows & GC_KNOWS_TIME, sums->counters.total_ns);
    put_if(gc, "interval_ns", knows & GC_KNOWS_TIME, sums->in_interval.total_ns);
    put_if(gc, "pause_ns", knows_pauses, sums->counters.pause_ns);
    put_if(gc, "interval_pause_ns", knows_pauses, sums->in_interval.pause_ns);
    put_percent(gc, "pause_percent", figures, knows_pauses, sums->in_interval.pause_ns);
    put_if(gc, "max_pause_ns", knows_pauses, sums->max_pause_ns);
    put_if(gc, "interval_max_pause_ns", knows_pauses && knows & GC_KNOWS_EACH,
           sums->interval_max_pause_ns);
    put_if(gc, "heap_bytes", knows & GC_KNOWS_HEAP, sums->heap_bytes);
    put_if(gc, "max_heap_bytes", knows & GC_KNOWS_HEAP, sums->max_heap_bytes);
    put_if(gc, "allocated_bytes", knows & GC_KNOWS_ALLOCATIONS, sums->allocated_bytes.value);
    put_if(gc, "interval_bytes", knows & GC_KNOWS_ALLOCATIONS, sums->interval_bytes.value);
    return gc;
}

static const char *reason_name(uint32_t reasons)
{
    if (reasons & TICK_START)
        return "start";
    if (reasons & TICK_END)
        return "end";
    return reasons & TICK_REQUEST ? "request" : "interval";
}

static json_t *record_json(const Figures *figures, Sections sections)
{
    json_t *record = json_object();
    json_put_integer(record, "uptime_ns", figures->tick.time_ns);
    json_put_integer(record, "interval_ns", figures->interval_ns);
    json_put_text(record, "reason", reason_name(figures->tick.reasons));
    json_put_integer(record, "processes", figures->count.processes);
    if (sections & SECTION_MEMORY)
        put_memory(json_put_object(record, "memory"), figures);
    if (sections & SECTION_HEAP)
        put_heap(json_put_object(record, "heap"), figures);
    if (sections & SECTION_CPU)
        put_cpu(json_put_object(record, "cpu"), figures);
    if (sections & SECTION_THREADS)
        put_threads(json_put_object(record, "threads"), figures);
    if (sections & SECTION_TOP)
        put_top(json_put_object(record, "top"), figures);
    if (sections & SECTION_GC)
        json_put(record, "gc", gc_json(figures));
    return record;
}

/* The fields of a line of text, each with the path to its value in the JSON. */
static const struct {
    const char *name;
    const char *path[3];
} FIELDS[] = {
    {"reason", {"reason"}},
    {"processes", {"processes"}},
    {"rss", {"memory", "rss_bytes"}},
    {"pss", {"memory", "pss_bytes"}},
    {"swap", {"memory", "swap_bytes"}},
    {"anonymous", {"memory", "anonymous_bytes"}},
    {"file", {"memory", "file_bytes"}},
    {"shared", {"memory", "shared_bytes"}},
    {"age", {"memory", "age_ns"}},
    {"ledger.heap_live", {"memory", "ledger", "heap_live"}},
    {"ledger.heap_free", {"memory", "ledger", "heap_free"}},
    {"ledger.mapped", {"memory", "ledger", "mapped"}},
    {"ledger.gc_heap", {"memory", "ledger", "gc_heap"}},
    {"ledger.stacks", {"memory", "ledger", "stacks"}},
    {"ledger.files", {"memory", "ledger", "files"}},
    {"ledger.shared", {"memory", "ledger", "shared"}},
    {"ledger.profiler", {"memory", "ledger", "profiler"}},
    {"ledger.other", {"memory", "ledger", "other"}},
    {"ledger.age", {"memory", "ledger_age_ns"}},
    {"stacks", {"memory", "stacks"}},
    {"stack_bytes", {"memory", "stack_bytes"}},
    {"recorder_rss", {"memory", "recorder_rss_bytes"}},
    {"heap.live", {"heap", "live_bytes"}},
    {"heap.objects", {"heap", "live_objects"}},
    {"heap.allocated", {"heap", "allocated_bytes"}},
    {"heap.interval", {"heap", "interval_bytes"}},
    {"heap.lost", {"heap", "lost_events"}},
    {"cpu.total", {"cpu", "total_ns"}},
    {"cpu.interval", {"cpu", "interval_ns"}},
    {"cpu.percent", {"cpu", "percent"}},
    {"cpu.lost", {"cpu", "lost_samples"}},
    {"threads", {"threads", "live"}},
    {"threads.started", {"threads", "started"}},
    {"top.cpu", {"top", "cpu"}},
    {"top.heap", {"top", "heap"}},
    {"gc", {"gc", "collectors"}},
    {"gc.collections", {"gc", "collections"}},
    {"gc.interval_collections", {"gc", "interval_collections"}},
    {"gc.total", {"gc", "total_ns"}},
    {"gc.interval", {"gc", "interval_ns"}},
    {"gc.pause", {"gc", "pause_ns"}},
    {"gc.pause_percent", {"gc", "pause_percent"}},
    {"gc.max_pause", {"gc", "max_pause_ns"}},
    {"gc.interval_max_pause", {"gc", "interval_max_pause_ns"}},
    {"gc.heap", {"gc", "heap_bytes"}},
    {"gc.max_heap", {"gc", "max_heap_bytes"}},
    {"gc.allocated", {"gc", "allocated_bytes"}},
};

static void append_number(GString *line, const char *key, const json_t *number)
{
    if (json_is_real(number))
        g_string_append_printf(line, "%.1f", json_real_value(number));
    else if (g_str_has_suffix(key, "_ns"))
        g_string_append_printf(line, "%.3f", json_number_value(number) / NS_PER_SECOND);
    else
        g_string_append_printf(line, "%" JSON_INTEGER_FORMAT, json_integer_value(number));
}

/* What separates fields, keys and rows is escaped as control characters are. */
static void append_name(GString *line, const char *name)
{
    g_autofree char *printable = text_printable(name);
    for (const char *c = printable; *c; c++) {
        if (strchr(" =,", *c))
            g_string_append_printf(line, "\\x%02x", (unsigned)*c);
        else
            g_string_append_c(line, *c);
    }
}

static void append_rows(GString *line, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *key = json_object_get(row, "cpu_ns") ? "cpu_ns" : "live_bytes";
        if (i)
            g_string_append_c(line, ',');
        append_name(line, json_string_value(json_object_get(row, "function")));
        g_string_append_c(line, ':');
        append_number(line, key, json_object_get(row, key));
    }
}

static void append_field(GString *line, const json_t *record, size_t field)
{
    const char *const *path = FIELDS[field].path;
    const json_t *value = json_object_get(record, path[0]);
    /* Of a section that is null, there is only the field that has its name. */
    if (!value || (json_is_null(value) && !g_str_equal(FIELDS[field].name, path[0])))
        return;
    const char *key = path[0];
    for (size_t i = 1; i < G_N_ELEMENTS(FIELDS[field].path) && path[i]; i++) {
        key = path[i];
        value = json_object_get(value, key);
    }

    g_string_append_printf(line, " %s=", FIELDS[field].name);
    if (json_is_number(value))
        append_number(line, key, value);
    else if (json_is_string(value))
        g_string_append(line, json_string_value(value));
    else if (json_is_array(value))
        append_rows(line, value);
    else
        g_string_append_c(line, '-');
}

static int append_json(const char *text, size_t size, void *line)
{
    g_string_append_len(line, text, (gssize)size);
    return 0;
}

char *figures_line(const Figures *figures, Sections sections)
{
    json_auto_t *record = record_json(figures, sections);
    GString *line = g_string_new(NULL);
    if (sections & SECTIONS_AS_JSON) {
        /* In ASCII, so that no name holds what a terminal obeys or a reader splits lines at. */
        json_dump_callback(record, append_json, line,
                           JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    } else {
        append_number(line, "uptime_ns", json_object_get(record, "uptime_ns"));
        for (size_t i = 0; i < G_N_ELEMENTS(FIELDS); i++)
            append_field(line, record, i);
    }
    g_string_append_c(line, '\n');
    return g_string_free(line, FALSE);
}
