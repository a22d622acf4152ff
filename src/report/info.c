/* What a recording holds, and how it was made. */
#include "report/report.h"

#include "model/blocks.h"
#include "model/gc_figures.h"
#include "model/label_shares.h"
#include "model/wait_sums.h"
#include "model/zone_walk.h"
#include "report/ending.h"
#include "report/info_pools.h"
#include "report/marks.h"

enum {
    SCREENFUL = 20
};

typedef struct {
    const char *key;
    const char *text;
} Spelling;

static const Spelling CPU_SOURCES[] = {
    [CPU_SOURCE_NONE] = {"none", "not recorded"},
    [CPU_SOURCE_CYCLES] = {"cycles", "the cycle counter"},
    [CPU_SOURCE_CLOCK] = {"clock", "the kernel's CPU clock"},
    [CPU_SOURCE_USER_CLOCK] = {"user_clock", "the kernel's CPU clock, in user code only"},
    [CPU_SOURCE_TIMERS] = {"timers", "CPU-time timers"},
};

static const Spelling WAIT_SOURCES[] = {
    [WAIT_SOURCE_NONE] = {"none", "not recorded"},
    [WAIT_SOURCE_SWITCHES] = {"switches", "context switches"},
    [WAIT_SOURCE_SWITCH_STACKS] = {"switch_stacks", "context switches, with the kernel's stacks"},
    [WAIT_SOURCE_STATES] = {"states", "samples of the threads' states"},
};

static const Spelling UNKNOWN_SOURCE = {"unknown", "an unknown source"};

static const char *const HEAP_MODES[] = {
    [HEAP_MODE_OFF] = "off", [HEAP_MODE_SAMPLED] = "sampled", [HEAP_MODE_EXACT] = "exact"};

typedef struct {
    const Thread *thread;
    const Process *process;
    Estimate cpu_ns;
    Estimate wait_ns;
} ThreadRow;

typedef struct {
    const Selection *selection;
    const Recording *recording;
    int64_t duration_ns;
    Spelling cpu_source;
    bool has_cpu;
    Spelling wait_source;
    bool has_waits;
    const char *heap_mode;
    VEC(const Process *) processes;
    VEC(ThreadRow) threads;
    Estimate cpu_ns;
    int64_t sample_count;
    Estimate wait_ns;
    int64_t wait_count;
    int64_t allocation_count;
    int64_t free_count;
    int64_t reading_count;
    int64_t ledger_count;
    int64_t zone_count;
    int64_t message_count;
    int64_t collection_count;
    int64_t stack_count;
    int64_t frame_count;
    Notes notes;
} Info;

static void count_cpu(Info *info, const Selection *selection, ThreadRow *by_thread)
{
    const Recording *recording = selection->recording;
    g_auto(LabelShares) shares = label_shares_new(&recording->stacks);

    const EventSums *sums =
        recording_cpu_sums(selection->recording, selection->from_ns, selection->to_ns);
    vec_each (sum, sums) {
        Origin origin = recording_origin(recording, (OriginId){sum->key});
        if (!selection_has_thread(selection, origin.thread))
            continue;
        Estimate cpu_ns = {.value = sum->value.value};
        info->sample_count += sum->count.value;
        estimate_add(&info->cpu_ns, cpu_ns);
        estimate_add(&by_thread[origin.thread].cpu_ns, cpu_ns);
        label_shares_add(&shares, origin.stack, cpu_ns.value);
    }
    label_shares_note(&shares, "cpu", &info->notes);
}

static void count_waits(Info *info, const Selection *selection, ThreadRow *by_thread)
{
    g_auto(WaitSums) sums = wait_sums_new(selection);
    vec_each (sum, &sums) {
        info->wait_count += sum->count;
        estimate_add(&info->wait_ns, sum->wait_ns);
        estimate_add(&by_thread[sum->scene->thread].wait_ns, sum->wait_ns);
    }
}

static void count_threads(Info *info, const Selection *selection)
{
    const Recording *recording = selection->recording;
    g_auto(Arena) scratch = {0};
    ThreadRow *rows = arena_new(&scratch, ThreadRow, recording->threads.count);
    count_cpu(info, selection, rows);
    count_waits(info, selection, rows);

    for (uint32_t i = 0; i < recording->threads.count; i++) {
        const Thread *thread = &recording->threads.items[i];
        rows[i].thread = thread;
        rows[i].process = &recording->processes.items[thread->process];
        if (thread->is_declared && selection_has_thread(selection, i))
            vec_push(&info->threads, rows[i]);
    }
}

static void count_heap(Info *info, const Selection *selection)
{
    vec_each (item, selection->heaps) {
        const Heap *heap = *item;
        if (!selection->has_process[heap->process])
            continue;
        BlockRange range = blocks_range(selection, heap);
        for (size_t i = range.first; i < range.end; i++)
            info->allocation_count += selection_has_block(selection, &heap->blocks.items[i]);
        vec_each (block, &heap->blocks)
            info->free_count += block->free_ns != TIME_NEVER &&
                                selection_has_event(selection, block->free_ns, block->freed_by);
        vec_each (freed, &heap->inherited_frees)
            info->free_count += selection_has_event(selection, freed->time_ns, freed->origin);
    }
}

static void count_readings(Info *info, const Selection *selection)
{
    vec_each (process, &info->processes) {
        const MemoryHistory *history = &(*process)->memory;
        info->reading_count +=
            (int64_t)memory_history_readings(history, selection->from_ns, selection->to_ns).count;
        info->ledger_count +=
            (int64_t)memory_history_audits(history, selection->from_ns, selection->to_ns).count;
    }
}

static void count_instruments(Info *info, const Selection *selection)
{
    info->zone_count = zone_walk_count(selection);
    g_auto(Messages) messages = messages_select(selection, SOURCE_PROGRAM);
    info->message_count = (int64_t)messages.list.count;
    g_auto(GcFiguresList) collectors = gc_figures_new(selection);
    vec_each (figures, &collectors)
        info->collection_count += figures->counters.collections;
}

static Info gather(const Selection *selection)
{
    const Recording *recording = selection->recording;
    const TraceSettings *settings = &recording->settings;
    const StackTable *table = &recording->stacks;
    Info info = {
        .selection = selection,
        .recording = recording,
        .duration_ns = selection_duration_ns(selection),
        .cpu_source = settings->cpu_source < G_N_ELEMENTS(CPU_SOURCES)
                          ? CPU_SOURCES[settings->cpu_source]
                          : UNKNOWN_SOURCE,
        .has_cpu = settings->cpu_source != CPU_SOURCE_NONE,
        .wait_source = settings->wait_source < G_N_ELEMENTS(WAIT_SOURCES)
                           ? WAIT_SOURCES[settings->wait_source]
                           : UNKNOWN_SOURCE,
        .has_waits = settings->wait_source != WAIT_SOURCE_NONE,
        .heap_mode = settings->heap_mode < G_N_ELEMENTS(HEAP_MODES)
                         ? HEAP_MODES[settings->heap_mode]
                         : "unknown",
        .stack_count = (int64_t)(table->stacks.count - table->own_frame_count),
        .frame_count = (int64_t)(table->frames.count - table->own_frame_count),
    };
    for (size_t i = 0; i < recording->processes.count; i++) {
        if (selection->has_process[i])
            vec_push(&info.processes, &recording->processes.items[i]);
    }
    notes_add_recording(&info.notes, selection, SUBJECT_ALL);
    count_threads(&info, selection);
    count_heap(&info, selection);
    count_readings(&info, selection);
    count_instruments(&info, selection);
    return info;
}

static int64_t accounted_ns(const Recording *recording)
{
    return (int64_t)(recording->end.user_ns + recording->end.system_ns);
}

static int64_t memory_interval_ns(const Recording *recording)
{
    return (int64_t)MIN(recording->settings.memory_interval_ns, (uint64_t)TIME_NEVER);
}

static int compare_busiest(const void *left, const void *right)
{
    const ThreadRow *a = left, *b = right;
    return a->cpu_ns.value != b->cpu_ns.value ? COMPARE(b->cpu_ns.value, a->cpu_ns.value)
                                              : COMPARE(a->thread, b->thread);
}

/* Keeps the first processes, and the busiest threads. */
static void limit_tasks(Info *info, const ReportOptions *options)
{
    size_t limit = report_limit(options, options->log_count, 0, SIZE_MAX);
    if (info->threads.count > limit)
        vec_sort(&info->threads, compare_busiest);
    info->threads.count = MIN(info->threads.count, limit);
    info->processes.count = MIN(info->processes.count, limit);
}

static void put_tasks(Info *info, const ReportOptions *options, json_t *root)
{
    json_put_integer(root, "process_count", (int64_t)info->processes.count);
    json_put_integer(root, "thread_count", (int64_t)info->threads.count);
    limit_tasks(info, options);

    json_t *processes = json_put_array(root, "processes");
    vec_each (item, &info->processes) {
        const Process *process = *item;
        json_t *row = json_push_object(processes);
        json_put_integer(row, "pid", process->pid);
        json_put_integer(row, "parent_pid", process->parent_pid);
        json_put_text(row, "command", process->command);
        json_put_integer(row, "start_ns", process->start_ns);
        json_put(row, "end_ns", json_integer_if(process->end_ns != TIME_NEVER, process->end_ns));
        json_put(row, "heap_seen", json_boolean(recording_sees_heap(process)));
        json_put(row, "ending", ending_json(process));
    }

    json_t *threads = json_put_array(root, "threads");
    vec_each (thread, &info->threads) {
        json_t *row = json_push_object(threads);
        json_put_integer(row, "pid", thread->process->pid);
        json_put_integer(row, "tid", thread->thread->tid);
        json_put_text(row, "name", thread->thread->name);
        json_put(row, "cpu_ns", json_integer_if(info->has_cpu, thread->cpu_ns.value));
        json_put(row, "wait_ns", json_integer_if(info->has_waits, thread->wait_ns.value));
    }
}

static void write_json(Info *info, const ReportOptions *options, FILE *out)
{
    const Recording *recording = info->recording;
    json_t *root = json_object();
    json_put_text(root, "command", recording->settings.command);
    json_put(root, "attached", json_boolean(recording->settings.is_attached));
    json_put(root, "complete", json_boolean(recording_is_complete(recording)));
    json_put_integer(root, "duration_ns", info->duration_ns);
    json_put(root, "format_version",
             json_integer_if(recording->extent.major, recording->extent.major));
    json_put_integer(root, "trace_bytes", (int64_t)recording->extent.whole_bytes);
    json_put_integer(root, "segments", recording->segment_count);
    json_put_integer(root, "watermark_ns", recording->watermark_ns);

    json_t *cpu = json_put_object(root, "cpu");
    json_put_text(cpu, "source", info->cpu_source.key);
    json_put_integer(cpu, "frequency_hz", recording->settings.frequency_hz);
    json_put(cpu, "total_ns", json_integer_if(info->has_cpu, info->cpu_ns.value));
    json_put(cpu, "kernel_accounted_ns",
             json_integer_if(accounted_ns(recording) > 0, accounted_ns(recording)));

    json_t *waits = json_put_object(root, "waits");
    json_put_text(waits, "source", info->wait_source.key);
    json_put(waits, "total_ns", json_integer_if(info->has_waits, info->wait_ns.value));

    json_t *heap = json_put_object(root, "heap");
    json_put_text(heap, "mode", info->heap_mode);
    json_put_integer(heap, "interval_bytes", (int64_t)recording->settings.heap_interval_bytes);

    json_put_integer(json_put_object(root, "memory"), "interval_ns", memory_interval_ns(recording));

    json_put(root, "ending", ending_json(recording_command(recording)));
    json_t *marks = marks_json(info->selection);
    size_t mark_count = json_array_size(marks);
    json_put(root, "marks", marks);
    for (size_t i = mark_count; i > report_limit(options, options->log_count, 0, mark_count); i--)
        json_array_remove(marks, i - 1);
    put_tasks(info, options, root);
    json_put(root, "pools", info_pools_json(info->selection));

    json_t *events = json_put_object(root, "events");
    json_put_integer(events, "cpu_samples", info->sample_count);
    json_put_integer(events, "waits", info->wait_count);
    json_put_integer(events, "allocations", info->allocation_count);
    json_put_integer(events, "frees", info->free_count);
    json_put_integer(events, "memory_readings", info->reading_count);
    json_put_integer(events, "ledgers", info->ledger_count);
    json_put_integer(events, "marks", (int64_t)mark_count);
    json_put_integer(events, "zones", info->zone_count);
    json_put_integer(events, "messages", info->message_count);
    json_put_integer(events, "collections", info->collection_count);
    json_put_integer(root, "stacks", info->stack_count);
    json_put_integer(root, "frames", info->frame_count);

    json_t *losses = json_put_object(root, "losses");
    for (LossKind kind = 0; kind < LOSS_KIND_COUNT; kind++)
        json_put_integer(losses, notes_loss_key(kind), recording->losses[kind]);
    json_put(root, "warnings", json_notes(&info->notes));
    json_write(root, out);
}

static void print_settings(const Info *info, FILE *out)
{
    const Recording *recording = info->recording;
    const TraceSettings *settings = &recording->settings;
    if (info->has_cpu)
        print_line(out, "CPU       %s in %s at %u Hz, from %s", units_time(info->cpu_ns.value).text,
                   print_plural(info->sample_count, "sample").text, settings->frequency_hz,
                   info->cpu_source.text);
    else
        print_line(out, "CPU       not recorded");
    if (accounted_ns(recording))
        print_line(out, "          the kernel accounted %s user and %s system time in all",
                   units_time((int64_t)recording->end.user_ns).text,
                   units_time((int64_t)recording->end.system_ns).text);

    if (info->has_waits)
        print_line(out, "Waits     %s in %s, from %s", units_time(info->wait_ns.value).text,
                   print_plural(info->wait_count, "wait").text, info->wait_source.text);
    else
        print_line(out, "Waits     not recorded");

    if (settings->memory_interval_ns)
        print_line(out, "Memory    read every %s: %s, %s",
                   units_time(memory_interval_ns(recording)).text,
                   print_plural(info->reading_count, "reading").text,
                   print_plural(info->ledger_count, "ledger").text);
    else
        print_line(out, "Memory    not recorded");

    if (!info->selection->heaps->count) {
        print_line(out, "Heap      not %s", settings->heap_mode ? "seen" : "recorded");
        return;
    }
    bool is_sampled = settings->heap_mode == HEAP_MODE_SAMPLED;
    print_line(out, "Heap      %s%s%s: %s, %s", info->heap_mode, is_sampled ? " every " : "",
               is_sampled ? units_size((int64_t)settings->heap_interval_bytes).text : "",
               print_plural(info->allocation_count, "allocation").text,
               print_plural(info->free_count, "free").text);
}

static void print_processes(const Info *info, size_t shown, FILE *out)
{
    fprintf(out, "\n%s\n", print_plural((int64_t)info->processes.count, "process").text);
    print_line(out, "%9s %8s %9s %9s  %-8s  %-24s %s", "pid", "parent", "start", "end", "heap",
               "ending", "command");
    for (size_t i = 0; i < shown; i++) {
        const Process *process = info->processes.items[i];
        print_line(out, "%9u %8u %9s %9s  %-8s  %-24s %s", process->pid, process->parent_pid,
                   units_time(process->start_ns).text,
                   process->end_ns == TIME_NEVER ? "-" : units_time(process->end_ns).text,
                   recording_sees_heap(process) ? "seen" : "not seen", ending_text(process).text,
                   process->command);
    }
    print_rest(out, shown, info->processes.count);
}

static void print_threads(Info *info, size_t shown, FILE *out)
{
    vec_sort(&info->threads, compare_busiest);
    fprintf(out, "\n%s\n", print_plural((int64_t)info->threads.count, "thread").text);
    print_line(out, "%9s %8s %9s %9s  %s", "pid", "tid", "cpu", "wait", "name");
    for (size_t i = 0; i < shown; i++) {
        const ThreadRow *row = &info->threads.items[i];
        print_line(out, "%9u %8u %9s %9s  %s", row->process->pid, row->thread->tid,
                   info->has_cpu ? units_time(row->cpu_ns.value).text : "-",
                   info->has_waits ? units_time(row->wait_ns.value).text : "-", row->thread->name);
    }
    print_rest(out, shown, info->threads.count);
}

static void write_text(Info *info, const ReportOptions *options, FILE *out)
{
    const Recording *recording = info->recording;
    print_line(out, "Command   %s%s", recording->settings.command,
               recording->settings.is_attached ? " (attached)" : "");
    print_line(out, "Duration  %s", units_time(info->duration_ns).text);
    print_line(out, "Ending    the program %s", ending_text(recording_command(recording)).text);
    print_line(out, "Trace     %s, format %u.%u, %s in %s, %s of %s",
               recording_is_complete(recording) ? "complete" : "incomplete",
               recording->extent.major, recording->extent.minor,
               units_size((int64_t)recording->extent.whole_bytes).text,
               print_plural(recording->segment_count, "segment").text,
               print_plural(info->stack_count, "stack").text,
               print_plural(info->frame_count, "frame").text);
    print_settings(info, out);
    if (info->zone_count || info->message_count || info->collection_count)
        print_line(out, "Events    %s, %s, %s", print_plural(info->zone_count, "zone").text,
                   print_plural(info->message_count, "message").text,
                   print_plural(info->collection_count, "garbage collection").text);

    int64_t count = report_text_rows(options);
    print_processes(info, report_limit(options, count, SCREENFUL, info->processes.count), out);
    print_threads(info, report_limit(options, count, SCREENFUL, info->threads.count), out);
    info_pools_print(info->selection, options, out);
    marks_print(info->selection, options, out);
    print_notes(out, &info->notes);
}

void report_info(const Selection *selection, const ReportOptions *options, FILE *out)
{
    Info info = gather(selection);
    if (options->json)
        write_json(&info, options, out);
    else
        write_text(&info, options, out);
    vec_clear(&info.processes);
    vec_clear(&info.threads);
    notes_clear(&info.notes);
}
