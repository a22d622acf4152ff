/* No label but those of sonde_recording_info comes from the program, so the number of series is
 * fixed. A name tells the rest: `_total` is a counter, and `_seconds` is given in nanoseconds. */
#include "server/metrics.h"

#include "base/text.h"
#include "base/units.h"
#include "model/ledger.h"
#include "model/notes.h"
#include "model/wait_kinds.h"

#include <inttypes.h>

typedef struct {
    GString *text;
    const char *name; /* of the present family */
} Page;

static void begin(Page *page, const char *name, const char *help)
{
    page->name = name;
    g_string_append_printf(page->text, "# HELP sonde_%s %s\n# TYPE sonde_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void put_value(Page *page, int64_t value)
{
    if (strstr(page->name, "_seconds"))
        g_string_append_printf(page->text, " %" PRId64 ".%09" PRId64 "\n", value / NS_PER_SECOND,
                               value % NS_PER_SECOND);
    else
        g_string_append_printf(page->text, " %" PRId64 "\n", value);
}

static void put_row(Page *page, const char *label, const char *word, int64_t value)
{
    g_string_append_printf(page->text, "sonde_%s{%s=\"%s\"}", page->name, label, word);
    put_value(page, value);
}

static void put_if(Page *page, bool is_known, const char *name, int64_t value, const char *help)
{
    if (!is_known)
        return;
    begin(page, name, help);
    g_string_append_printf(page->text, "sonde_%s", name);
    put_value(page, value);
}

static void put(Page *page, const char *name, int64_t value, const char *help)
{
    put_if(page, true, name, value, help);
}

static void append_label(GString *text, const char *label, const char *value)
{
    enum {
        MAX_CHARACTERS = 256
    };
    g_autofree char *printable = text_printable(value);
    if (g_utf8_strlen(printable, -1) > MAX_CHARACTERS)
        *g_utf8_offset_to_pointer(printable, MAX_CHARACTERS) = '\0';
    g_string_append_printf(text, "%s=\"", label);
    for (const char *c = printable; *c; c++) {
        if (*c == '"' || *c == '\\')
            g_string_append_c(text, '\\');
        g_string_append_c(text, *c);
    }
    g_string_append_c(text, '"');
}

static void put_recording(Page *page, const FollowerState *state)
{
    const Vitals *vitals = &state->vitals;
    const TraceTick *tick = &vitals->figures.tick;
    begin(page, "recording_info", "What is being recorded, and by which version of Sonde.");
    g_string_append(page->text, "sonde_recording_info{");
    append_label(page->text, "command", vitals->settings.command);
    append_label(page->text, ",version", vitals->settings.recorder_version);
    g_string_append(page->text, "} 1\n");

    put(page, "recording_start_time_seconds", (int64_t)vitals->settings.start_unix_ns,
        "When the recording began, since the Unix epoch.");
    put(page, "recording_lag_seconds", MAX(state->now_ns - vitals->watermark_ns, 0),
        "How far the watermark trails the present.");
    put(page, "recording_paused", vitals->is_paused, "1 while the recording is paused.");
    put(page, "recording_warnings", (int64_t)vitals->warning_count,
        "Warnings about the data, which `sonde info` lists.");
    put(page, "trace_bytes_total", (int64_t)state->trace_bytes, "Bytes of trace written.");
    put(page, "trace_segments_total", vitals->segment_count, "Segments of the trace begun.");
    put_if(page, tick->recorder_rss_bytes > 0, "recorder_resident_bytes",
           (int64_t)tick->recorder_rss_bytes, "Resident memory of the recorder.");
    put_if(page, tick->stack_count > 0, "recorder_stacks", tick->stack_count,
           "Distinct call paths in the present segment.");
}

static void put_losses(Page *page, const Vitals *vitals)
{
    begin(page, "lost_events_total", "Events that the recorder had no room for.");
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++)
        put_row(page, "kind", notes_loss_key(kind), vitals->losses[kind]);
}

static void put_threads(Page *page, const Vitals *vitals)
{
    const Figures *figures = &vitals->figures;
    put(page, "processes", figures->count.processes, "Processes that are running.");
    put(page, "threads", (int64_t)figures->count.threads, "Threads that are running.");
    put(page, "threads_started_total", (int64_t)figures->count.threads_started, "Threads seen.");
    put_if(page, figures->knows_cpu, "cpu_seconds_total", figures->cpu_ns, "Time on a CPU.");
    if (vitals->settings.wait_source == WAIT_SOURCE_NONE)
        return;
    begin(page, "wait_seconds_total", "Time that threads spent off the CPU.");
    for (WaitCause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        put_row(page, "cause", wait_kinds_cause_name(cause), vitals->wait_ns[cause]);
    begin(page, "waits_total", "Times that a thread left the CPU.");
    for (WaitCause cause = 0; cause < WAIT_CAUSE_COUNT; cause++)
        put_row(page, "cause", wait_kinds_cause_name(cause), vitals->wait_counts[cause]);
}

static void put_memory(Page *page, const MemorySums *sums)
{
    if (!sums->process_count)
        return;
    begin(page, "memory_resident_bytes", "Resident memory (RSS), as the kernel divides it.");
    put_row(page, "kind", "anonymous", (int64_t)sums->reading.anonymous_bytes);
    put_row(page, "kind", "file", (int64_t)sums->reading.file_bytes);
    put_row(page, "kind", "shared", (int64_t)sums->reading.shared_bytes);
    put(page, "memory_swap_bytes", (int64_t)sums->reading.swap_bytes,
        "Memory that is swapped out.");
    put_if(page, sums->ledger_count == sums->process_count, "memory_proportional_bytes",
           (int64_t)sums->ledger.pss_bytes, "Resident memory with shared pages shared out (PSS).");
    if (!sums->ledger_count)
        return;

    put(page, "memory_ledger_processes", sums->ledger_count, "Processes that the ledger covers.");
    begin(page, "memory_ledger_bytes", "Resident memory by owner, at the last detailed readings.");
    for (LedgerRow row = 0; row < LEDGER_ROW_COUNT; row++) {
        if (ledger_measures(&sums->ledger, row))
            put_row(page, "owner", ledger_key(row), ledger_bytes(&sums->ledger, row));
    }
}

static void put_heap(Page *page, const Figures *figures)
{
    put_if(page, figures->knows_live, "heap_live_bytes", figures->live.bytes.value,
           "Bytes in live blocks.");
    put_if(page, figures->knows_live, "heap_live_objects", figures->live.objects.value,
           "Live blocks.");
    put_if(page, figures->knows_allocated, "heap_allocated_bytes_total",
           figures->allocated.bytes.value, "Bytes allocated.");
    put_if(page, figures->knows_allocated, "heap_allocated_objects_total",
           figures->allocated.objects.value, "Blocks allocated.");
    put_if(page, figures->knows_allocated, "heap_processes", figures->heap_count,
           "Running processes whose heap is seen.");
}

static void put_collectors(Page *page, const GcSums *sums)
{
    uint32_t knows = sums->collector_count ? sums->knowledge : 0;
    put_if(page, knows & GC_KNOWS_COUNT, "gc_collections_total", sums->counters.collections,
           "Garbage collections.");
    put_if(page, knows & GC_KNOWS_TIME, "gc_seconds_total", sums->counters.total_ns,
           "Time in garbage collections.");
    put_if(page, knows & GC_KNOWS_PAUSES, "gc_pause_seconds_total", sums->counters.pause_ns,
           "Time for which a collector stopped the program.");
    put_if(page, knows & GC_KNOWS_PAUSES, "gc_max_pause_seconds", sums->max_pause_ns,
           "The longest such stop.");
    put_if(page, knows & GC_KNOWS_HEAP, "gc_heap_bytes", sums->heap_bytes,
           "The size of the collected heaps.");
    put_if(page, knows & GC_KNOWS_ALLOCATIONS, "gc_allocated_bytes_total",
           sums->allocated_bytes.value, "Bytes allocated from collected heaps.");
}

GBytes *metrics_text(const FollowerState *state)
{
    Page page = {.text = g_string_new(NULL)};
    const Figures *figures = &state->vitals.figures;
    put_threads(&page, &state->vitals);
    put_memory(&page, &figures->memory);
    put_heap(&page, figures);
    put_collectors(&page, &figures->gc);
    put_losses(&page, &state->vitals);
    put_recording(&page, state);
    return g_string_free_to_bytes(page.text);
}
