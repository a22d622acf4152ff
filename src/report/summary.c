/* One screen on where the time and the memory went, and which command shows more. */
#include "report/report.h"

#include "report/ending.h"
#include "report/summary_parts.h"

typedef struct {
    const Recording *recording;
    int64_t duration_ns;
    int64_t process_count;
    int64_t thread_count;
    CpuSummary cpu;
    WaitSummary waits;
    MemorySummary memory;
    GrowthSummary growth;
    HeapSummary heap;
    GcSummary gc;
    ZoneSummary zones;
    MessageSummary messages;
    Topics topics;
    Notes notes;
} Summary;

static Summary gather(const Selection *selection)
{
    const Recording *recording = selection->recording;
    Summary summary = {.recording = recording, .duration_ns = selection_duration_ns(selection)};
    for (size_t i = 0; i < recording->processes.count; i++)
        summary.process_count +=
            selection->has_process[i] && recording->processes.items[i].start_ns < selection->to_ns;
    for (uint32_t i = 0; i < recording->threads.count; i++)
        summary.thread_count += recording->threads.items[i].is_declared &&
                                selection_has_thread(selection, i) &&
                                recording->threads.items[i].start_ns < selection->to_ns;

    notes_add_recording(&summary.notes, selection, SUBJECT_ALL);
    summary_cpu_gather(&summary.cpu, selection, &summary.notes);
    summary_waits_gather(&summary.waits, selection, summary.cpu.total_ns.value, &summary.notes);
    summary_memory_gather(&summary.memory, selection);
    summary_growth_gather(&summary.growth, &summary.memory);
    summary_heap_gather(&summary.heap, selection, &summary.notes);
    summary_gc_gather(&summary.gc, selection);
    summary_zones_gather(&summary.zones, selection, &summary.notes);
    summary_messages_gather(&summary.messages, selection);
    return summary;
}

static void describe(Summary *summary)
{
    summary_cpu_describe(&summary->cpu, summary_waits_busy_share(&summary->waits),
                         &summary->topics);
    summary_waits_describe(&summary->waits, &summary->topics);
    bool has_grown = summary_growth_describe(&summary->growth, summary->heap.leaked_bytes.value,
                                             &summary->topics);
    summary_memory_describe(&summary->memory, has_grown, summary->heap.leaked_bytes.value,
                            &summary->topics);
    const MemoryAccounts *accounts = &summary->memory.accounts;
    summary_heap_describe(&summary->heap, accounts->count ? accounts->items->latest.rss_bytes : 0,
                          &summary->growth, &summary->topics);
    summary_gc_describe(&summary->gc, &summary->topics);
    summary_zones_describe(&summary->zones, &summary->topics);
    summary_messages_describe(&summary->messages, &summary->topics);
    topics_rank(&summary->topics);
}

static char *outline_text(const Summary *summary)
{
    return g_strdup_printf("%s, %s, %s; the program %s", units_time(summary->duration_ns).text,
                           print_plural(summary->process_count, "process").text,
                           print_plural(summary->thread_count, "thread").text,
                           ending_text(recording_command(summary->recording)).text);
}

static void summary_clear(Summary *summary)
{
    topics_clear(&summary->topics);
    summary_cpu_clear(&summary->cpu);
    summary_waits_clear(&summary->waits);
    summary_memory_clear(&summary->memory);
    summary_growth_clear(&summary->growth);
    summary_heap_clear(&summary->heap);
    summary_gc_clear(&summary->gc);
    summary_zones_clear(&summary->zones);
    summary_messages_clear(&summary->messages);
    notes_clear(&summary->notes);
}

static void write_json(const Summary *summary, const char *arguments, FILE *out)
{
    const Recording *recording = summary->recording;
    json_t *root = json_object();
    json_put_text(root, "command", recording->settings.command);
    json_put(root, "complete", json_boolean(recording_is_complete(recording)));
    json_put_integer(root, "duration_ns", summary->duration_ns);
    json_put(root, "ending", ending_json(recording_command(recording)));
    json_put(root, "cpu", summary_cpu_json(&summary->cpu));
    json_put(root, "waits", summary_waits_json(&summary->waits));
    json_put(root, "memory", summary_memory_json(&summary->memory));
    json_put(root, "growth", summary_growth_json(&summary->growth));
    json_put(root, "heap", summary_heap_json(&summary->heap));
    json_put(root, "leaks", summary_heap_leaks_json(&summary->heap));
    json_put(root, "gc", summary_gc_json(&summary->gc));
    json_put(root, "zones", summary_zones_json(&summary->zones));
    json_put(root, "messages", summary_messages_json(&summary->messages));
    g_autofree char *outline = outline_text(summary);
    json_put_text(root, "outline", outline);
    json_put(root, "findings", topics_json(&summary->topics, arguments));
    json_put(root, "warnings", json_notes(&summary->notes));
    json_write(root, out);
}

static bool is_part_of(const GError *absence, const char *note)
{
    return absence && strstr(absence->message, note);
}

static void write_text(const Summary *summary, const char *arguments, FILE *out)
{
    const Recording *recording = summary->recording;
    g_autofree char *command = print_shorten(recording->settings.command, 2 * SUMMARY_COLUMNS);
    print_line(out, "%s", command);
    g_autofree char *outline = outline_text(summary);
    print_line(out, "%s", outline);
    topics_print(&summary->topics, arguments, out);

    g_auto(Notes) unsaid = {0};
    vec_each (note, &summary->notes) {
        if (!is_part_of(summary->cpu.absence, *note) &&
            !is_part_of(summary->waits.absence, *note) &&
            !is_part_of(summary->memory.absence, *note) &&
            !is_part_of(summary->heap.absence, *note))
            notes_add(&unsaid, "%s", *note);
    }
    print_notes(out, &unsaid);
    if (unsaid.count)
        print_line(out, "  more: sonde info%s", arguments);
}

void report_summary(const Selection *selection, const ReportOptions *options, FILE *out)
{
    Summary summary = gather(selection);
    describe(&summary);
    if (options->json)
        write_json(&summary, options->arguments, out);
    else
        write_text(&summary, options->arguments, out);
    summary_clear(&summary);
}
