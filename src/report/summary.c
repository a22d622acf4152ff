/* One screen on where the time and the memory went, and which command shows more. */
#include "report/report.h"

#include "model/function_totals.h"
#include "model/label_shares.h"
#include "model/leaks.h"
#include "model/profile_select.h"
#include "model/site_totals.h"
#include "report/ending.h"
#include "report/site.h"
#include "report/wait_row.h"

enum {
    FUNCTIONS_SHOWN = 5,
    SITES_SHOWN = 3,
    WAITS_SHOWN = 3,
    LEAST_WAIT_PERCENT = 5, /* of the duration: less is not worth a look */
    LINE_COLUMNS = 100,
};

typedef struct {
    Profile *profile; /* NULL if it was not measured */
    GError *absence;
    Estimate total_ns;
    FunctionTotals functions;
} CpuSummary;

typedef struct {
    GError *absence; /* NULL if they were measured */
    WaitTotals totals;
    size_t shown; /* the rows of blocked time that matter */
} WaitSummary;

typedef struct {
    Sites *sites; /* NULL if it was not measured */
    GError *absence;
    SiteTotals allocated;
    Weight allocated_sum;
    Estimate peak_bytes;
    Estimate inuse_bytes;
    Sites *leak_sites; /* apart, because a leak has its own example */
    Findings findings;
    size_t leak_count;
    size_t unclear_count;
} HeapSummary;

typedef struct {
    const Recording *recording;
    int64_t duration_ns;
    int64_t process_count;
    int64_t thread_count;
    CpuSummary cpu;
    WaitSummary waits;
    HeapSummary heap;
    Notes notes;
} Summary;

static void gather_cpu(CpuSummary *cpu, const Selection *selection, Notes *notes)
{
    cpu->profile = profile_select(selection, MEASURE_CPU, &cpu->absence);
    if (!cpu->profile)
        return;
    cpu->total_ns = profile_total(cpu->profile);
    cpu->functions = function_totals_new(cpu->profile, false);
    cpu->functions.count = vec_partition_point(&cpu->functions, row, row->flat.value > 0);
    cpu->functions.count = MIN(cpu->functions.count, FUNCTIONS_SHOWN);
    notes_add_all(notes, &cpu->profile->notes);
}

static bool matters(const Summary *summary, int64_t wait_ns)
{
    return print_percent(wait_ns, summary->duration_ns) >= LEAST_WAIT_PERCENT;
}

static void gather_waits(Summary *summary, const Selection *selection)
{
    WaitSummary *waits = &summary->waits;
    if (!selection_require(selection, SUBJECT_WAIT, &waits->absence))
        return;
    waits->totals = wait_totals_new(selection, NULL);
    waits->shown = vec_partition_point(
        &waits->totals.rows, row, row->kind == WAIT_KIND_BLOCKED && matters(summary, row->wait_ns));
    waits->shown = MIN(waits->shown, WAITS_SHOWN);
    if (waits->shown)
        notes_add_all(&summary->notes, &waits->totals.notes);
}

static void gather_heap(HeapSummary *heap, const Selection *selection, Notes *notes)
{
    if (!selection_require(selection, SUBJECT_HEAP, &heap->absence))
        return;
    heap->sites = sites_new(&selection->recording->stacks);
    heap->allocated =
        site_totals_new(selection, &(SiteQuery){.blocks = blocks_allocated}, heap->sites);
    heap->allocated_sum = site_totals_sum(&heap->allocated);
    heap->allocated.count = MIN(heap->allocated.count, SITES_SHOWN);
    heap->peak_bytes = blocks_weigh(selection, blocks_at_peak).bytes;

    heap->leak_sites = sites_new(&selection->recording->stacks);
    heap->findings = leaks_find(selection, heap->leak_sites);
    vec_each (finding, &heap->findings) {
        estimate_add(&heap->inuse_bytes, finding->live.bytes);
        heap->leak_count += finding->verdict == VERDICT_LEAK;
        heap->unclear_count += finding->verdict == VERDICT_UNCLEAR && finding->spread > 1;
    }
    label_shares_note_blocks(selection, blocks_allocated, "alloc_space", notes);
}

static Summary gather(const Selection *selection)
{
    const Recording *recording = selection->recording;
    Summary summary = {.recording = recording,
                       .duration_ns = selection_end_ns(selection) - selection_start_ns(selection)};
    for (size_t i = 0; i < recording->processes.count; i++)
        summary.process_count += selection->has_process[i];
    for (uint32_t i = 0; i < recording->threads.count; i++)
        summary.thread_count +=
            recording->threads.items[i].is_declared && selection_has_thread(selection, i);

    notes_add_recording(&summary.notes, selection, SUBJECT_ALL);
    gather_cpu(&summary.cpu, selection, &summary.notes);
    gather_waits(&summary, selection);
    gather_heap(&summary.heap, selection, &summary.notes);
    return summary;
}

static void summary_clear(Summary *summary)
{
    g_clear_pointer(&summary->cpu.profile, profile_free);
    g_clear_error(&summary->cpu.absence);
    function_totals_clear(&summary->cpu.functions);
    g_clear_error(&summary->waits.absence);
    wait_totals_clear(&summary->waits.totals);
    g_clear_pointer(&summary->heap.sites, sites_free);
    g_clear_error(&summary->heap.absence);
    site_totals_clear(&summary->heap.allocated);
    g_clear_pointer(&summary->heap.leak_sites, sites_free);
    findings_clear(&summary->heap.findings);
    notes_clear(&summary->notes);
}

static json_t *cpu_json(const CpuSummary *cpu)
{
    json_t *json = json_object();
    json_put_integer(json, "total_ns", cpu->total_ns.value);
    json_t *functions = json_put_array(json, "functions");
    vec_each (function, &cpu->functions) {
        json_t *row = json_push_object(functions);
        json_put_text(row, "name", function->name);
        json_put_estimate(row, "flat", function->flat);
        json_put_estimate(row, "cum", function->cum);
    }
    return json;
}

static json_t *heap_json(const HeapSummary *heap)
{
    json_t *json = json_object();
    json_put_estimate(json, "alloc_bytes", heap->allocated_sum.bytes);
    json_put_estimate(json, "alloc_objects", heap->allocated_sum.objects);
    json_put_estimate(json, "peak_bytes", heap->peak_bytes);
    json_put_estimate(json, "inuse_bytes", heap->inuse_bytes);
    json_t *sites = json_put_array(json, "sites");
    vec_each (total, &heap->allocated) {
        json_t *row = json_push_object(sites);
        site_put(row, heap->sites, total->id);
        json_put_estimate(row, "bytes", total->all.bytes);
    }
    return json;
}

static json_t *leaks_json(const HeapSummary *heap)
{
    json_t *json = json_array();
    for (size_t i = 0; i < heap->leak_count; i++) {
        const Finding *finding = &heap->findings.items[i];
        json_t *row = json_push_object(json);
        site_put(row, heap->leak_sites, finding->id);
        json_put_estimate(row, "live_bytes", finding->live.bytes);
        json_put_integer(row, "bytes_per_second", finding->bytes_per_second);
    }
    return json;
}

static void write_json(const Summary *summary, FILE *out)
{
    const Recording *recording = summary->recording;
    json_t *root = json_object();
    json_put_text(root, "command", recording->settings.command);
    json_put(root, "complete", json_boolean(recording_is_complete(recording)));
    json_put_integer(root, "duration_ns", summary->duration_ns);
    json_put(root, "ending", ending_json(recording_command(recording)));
    json_put(root, "cpu", summary->cpu.profile ? cpu_json(&summary->cpu) : json_null());
    const WaitSummary *waits = &summary->waits;
    json_put(root, "waits",
             waits->absence ? json_null() : wait_row_totals_json(&waits->totals, waits->shown));
    json_put(root, "heap", summary->heap.sites ? heap_json(&summary->heap) : json_null());
    json_put(root, "leaks", summary->heap.sites ? leaks_json(&summary->heap) : json_null());
    json_put(root, "warnings", json_notes(&summary->notes));
    json_write(root, out);
}

static void print_row(UnitFormat format, Estimate part, Estimate whole, const char *name, FILE *out)
{
    g_autofree char *shortened = print_shorten(name, LINE_COLUMNS - 20);
    print_line(out, "  %5.1f%% %9s %s %s", print_percent(part.value, whole.value),
               format(part.value).text,
               estimate_error(whole) ? print_error_column(format, part).text : "", shortened);
}

static void print_cpu(const Summary *summary, const char *arguments, FILE *out)
{
    const CpuSummary *cpu = &summary->cpu;
    if (!cpu->profile) {
        print_line(out, "CPU: %s", cpu->absence->message);
        return;
    }
    if (!cpu->total_ns.value) {
        print_line(out, "CPU: no sample was taken");
        return;
    }
    print_line(out, "CPU: %s, or %.0f%% of one core", units_time(cpu->total_ns.value).text,
               print_percent(cpu->total_ns.value, summary->duration_ns));
    vec_each (function, &cpu->functions)
        print_row(units_time, function->flat, cpu->total_ns, function->name, out);
    print_line(out, "  more: sonde top%s", arguments);
}

static const char *wait_verdict(const Summary *summary)
{
    const WaitTotals *totals = &summary->waits.totals;
    int64_t blocked_ns = totals->kinds_ns[WAIT_KIND_BLOCKED];
    int64_t unplaced_ns = totals->kinds_ns[WAIT_KIND_UNPLACED];
    if (matters(summary, unplaced_ns) && unplaced_ns > blocked_ns)
        return "too little was seen to say what held threads up";
    if (!matters(summary, blocked_ns))
        return "nothing held threads up for long";
    if (totals->causes_ns[WAIT_RUN_QUEUE] > blocked_ns / 2)
        return "threads were ready to run, but had no CPU";
    if (totals->causes_ns[WAIT_MUTEX] > blocked_ns / 2)
        return "threads queued for a mutex";
    if (totals->causes_ns[WAIT_DISK] > blocked_ns / 2)
        return "threads were held up by the disk";
    return summary->waits.shown ? "threads were held up" : "threads were held up, in many places";
}

static void print_waits(const Summary *summary, const char *arguments, FILE *out)
{
    const WaitSummary *waits = &summary->waits;
    if (waits->absence) {
        print_line(out, "Waits: %s", waits->absence->message);
        return;
    }
    g_autofree char *kinds = wait_row_totals_text(&waits->totals);
    print_line(out, "Waits: %s: %s", wait_verdict(summary), kinds);
    for (size_t i = 0; i < waits->shown; i++) {
        const WaitRow *row = &waits->totals.rows.items[i];
        g_autofree char *name = wait_row_text(row);
        print_row(units_time, (Estimate){.value = row->wait_ns},
                  (Estimate){.value = waits->totals.kinds_ns[WAIT_KIND_BLOCKED]}, name, out);
        if (!row->holders.count)
            continue;
        g_autofree char *holder = wait_row_holder_text(summary->recording, row, row->holders.items);
        g_autofree char *shortened = print_shorten(holder, 2 * LINE_COLUMNS);
        print_line(out, "%22s%s", "", shortened);
    }
    print_line(out, "  more: sonde waits%s", arguments);
}

static void print_leaks(const HeapSummary *heap, const char *arguments, FILE *out)
{
    if (heap->leak_count)
        print_line(out, "Leaks: %s growing steadily",
                   print_plural((int64_t)heap->leak_count, "site").text);
    else if (heap->unclear_count)
        print_line(out, "Leaks: none found, but too few blocks to judge %s",
                   print_plural((int64_t)heap->unclear_count, "site").text);
    else
        print_line(out, "Leaks: none found");

    for (size_t i = 0; i < MIN(heap->leak_count, SITES_SHOWN); i++) {
        const Finding *finding = &heap->findings.items[i];
        g_autofree char *name = site_text(finding->site);
        g_autofree char *shortened = print_shorten(name, LINE_COLUMNS - 20);
        print_line(out, "  %14s/s  %s holds %s", units_size(finding->bytes_per_second).text,
                   shortened, print_figure(units_size, finding->live.bytes).text);
    }
    print_line(out, "  more: sonde leaks%s", arguments);
}

static void print_heap(const Summary *summary, const char *arguments, FILE *out)
{
    const HeapSummary *heap = &summary->heap;
    const TraceSettings *settings = &summary->recording->settings;
    if (!heap->sites) {
        print_line(out, "Heap: %s", heap->absence->message);
        return;
    }
    if (settings->heap_mode == HEAP_MODE_SAMPLED && !heap->allocated.count &&
        !heap->peak_bytes.value) {
        print_line(out, "Heap: too little was allocated for a sample, which is taken every %s",
                   units_size((int64_t)settings->heap_interval_bytes).text);
        print_line(out, "  more: sonde record --heap=exact …");
        return;
    }

    print_line(out, "Heap: %s allocated, %s at the peak, %s in use at the end",
               print_figure(units_size, heap->allocated_sum.bytes).text,
               print_figure(units_size, heap->peak_bytes).text,
               print_figure(units_size, heap->inuse_bytes).text);
    vec_each (total, &heap->allocated) {
        g_autofree char *name = site_text(total->site);
        print_row(units_size, total->all.bytes, heap->allocated_sum.bytes, name, out);
    }
    print_line(out, "  more: sonde allocs%s", arguments);
    print_line(out, "        sonde top --sample_index=peak_space%s", arguments);
    fputc('\n', out);
    print_leaks(heap, arguments, out);
}

static bool is_part_of(const GError *absence, const char *note)
{
    return absence && strstr(absence->message, note);
}

static void write_text(const Summary *summary, const char *arguments, FILE *out)
{
    const Recording *recording = summary->recording;
    g_autofree char *command = print_shorten(recording->settings.command, 2 * LINE_COLUMNS);
    print_line(out, "%s", command);
    print_line(out, "%s, %s, %s; the program %s", units_time(summary->duration_ns).text,
               print_plural(summary->process_count, "process").text,
               print_plural(summary->thread_count, "thread").text,
               ending_text(recording_command(recording)).text);
    fputc('\n', out);
    print_cpu(summary, arguments, out);
    fputc('\n', out);
    print_waits(summary, arguments, out);
    fputc('\n', out);
    print_heap(summary, arguments, out);

    g_auto(Notes) unsaid = {0};
    vec_each (note, &summary->notes) {
        if (!is_part_of(summary->cpu.absence, *note) &&
            !is_part_of(summary->waits.absence, *note) && !is_part_of(summary->heap.absence, *note))
            notes_add(&unsaid, "%s", *note);
    }
    print_notes(out, &unsaid);
    if (unsaid.count)
        print_line(out, "  more: sonde info%s", arguments);
}

void report_summary(const Selection *selection, const ReportOptions *options, FILE *out)
{
    Summary summary = gather(selection);
    if (options->json)
        write_json(&summary, out);
    else
        write_text(&summary, options->arguments, out);
    summary_clear(&summary);
}
