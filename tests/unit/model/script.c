#include "script.h"

#include "formats/folded.h"
#include "trace/chunk.h"

#include <sys/mman.h>
#include <unistd.h>

enum {
    PROGRAM = 1,
    LABELS,
};

Script *script_new(uint64_t interval_bytes)
{
    Script *script = g_new0(Script, 1);
    script->fd = memfd_create("trace", 0);
    script->tables.writer = trace_writer_new(script->fd, NULL);
    script->settings = (TraceSettings){
        .stats_options = "",
        .command = "demo",
        .recorder_version = "0",
        .cpu_source = CPU_SOURCE_CLOCK,
        .frequency_hz = 1000,
        .heap_mode = interval_bytes ? HEAP_MODE_SAMPLED : HEAP_MODE_EXACT,
        .heap_interval_bytes = interval_bytes,
        .wait_source = WAIT_SOURCE_SWITCHES,
        .memory_interval_ns = NS_PER_SECOND,
    };
    script_segment(script);
    script_declare(script, 1, 0, 0);
    script_exec(script, 1);
    return script;
}

void script_free(Script *script)
{
    g_clear_pointer(&script->recording, recording_free);
    trace_writer_free(script->tables.writer);
    trace_tables_clear(&script->tables);
    close(script->fd);
    g_free(script);
}

void script_segment(Script *script)
{
    assert_true(trace_writer_flush(script->tables.writer, NULL));
    script->segment_offset = trace_writer_size(script->tables.writer);
    trace_tables_clear(&script->tables);
    script_write(script, TRACE_SEGMENT, .segment = {script->segment_count++, script->now_ns});
    script_write(script, TRACE_SETTINGS, .settings = script->settings);
    script_write(script, TRACE_MODULE, .module = {{PROGRAM}, MODULE_ELF, "/bin/demo", "ab12"});
    script_write(script, TRACE_MODULE, .module = {{LABELS}, MODULE_LABEL, LABEL_CUT, ""});
}

void script_declare(Script *script, uint32_t process, uint32_t parent, int64_t start_ns)
{
    script_write(script, TRACE_PROCESS,
                 .process = {{process}, start_ns, 100 + process, 100 + parent});
    script_write(script, TRACE_THREAD, .thread = {{process}, {process}, start_ns, 100 + process});
}

static FrameId intern_frame(Script *script, const char *name)
{
    TraceTables *tables = &script->tables;
    if (g_str_equal(name, LABEL_CUT))
        return trace_intern_frame(tables, (TraceFrame){{LABELS}, 0});

    uint32_t known_count = interner_count(&tables->frames);
    FrameId frame = trace_intern_frame(tables, (TraceFrame){{PROGRAM}, g_str_hash(name)});
    if (frame.index > known_count) {
        TraceSymbol symbol = {frame, .function = trace_intern_string(tables, name), .line = 7};
        symbol.file = trace_intern_string(tables, "demo.c");
        script_write(script, TRACE_SYMBOL, .symbol = symbol);
    }
    return frame;
}

StackId script_stack(Script *script, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, ";", 0);
    StackId stack = {0};
    for (char **name = names; *name; name++)
        stack = trace_intern_stack(&script->tables, stack, intern_frame(script, *name));
    return stack;
}

void script_fork(Script *script, uint32_t parent, uint32_t child)
{
    script_declare(script, child, parent, ++script->now_ns);
    script->next_serial[child] = script->next_serial[parent];
    script_write(script, TRACE_HEAP_START,
                 .heap_start = {{child}, script->now_ns, script->next_serial[child], {parent}});
}

void script_exec(Script *script, uint32_t process)
{
    script_write(script, TRACE_PROGRAM, .program = {{process}, ++script->now_ns, 1, "demo"});
    script_write(script, TRACE_HEAP_START,
                 .heap_start = {{process}, ++script->now_ns, script->next_serial[process], {0}});
}

void script_exit(Script *script, uint32_t process)
{
    script_write(script, TRACE_PROCESS_END,
                 .process_end = {{process}, ++script->now_ns, ENDING_EXIT, 0});
}

void script_sample(Script *script, uint32_t process, const char *path, uint64_t cpu_ns)
{
    StackId stack = script_stack(script, path);
    script_write(script, TRACE_CPU_SAMPLE,
                 .cpu_sample = {{process}, ++script->now_ns, stack, 1, cpu_ns});
}

uint64_t script_allocate(Script *script, uint32_t process, const char *path, uint64_t size_bytes)
{
    TraceHeapEvent event = {.thread = {process},
                            .stack = script_stack(script, path),
                            .time_ns = ++script->now_ns,
                            .serial = script->next_serial[process]++,
                            .size_bytes = size_bytes};
    trace_write_heap_event(script->tables.writer, &event);
    return event.serial;
}

void script_release(Script *script, uint32_t process, uint64_t serial)
{
    TraceHeapEvent event = {{process}, {0}, ++script->now_ns, serial, 0, true};
    trace_write_heap_event(script->tables.writer, &event);
}

void script_end(Script *script)
{
    script_write(script, TRACE_END, .end = {.time_ns = ++script->now_ns});
}

void script_tick(Script *script, uint32_t reasons, uint64_t rss_bytes)
{
    script_write(
        script, TRACE_MEMORY,
        .memory = {{1}, ++script->now_ns, rss_bytes, .thread_count = 2, .threads_started = 3});
    script_write(script, TRACE_TICK, .tick = {script->now_ns, reasons, 4, 5, 6});
}

void script_absent(Script *script, uint64_t serial, uint64_t absent_bytes)
{
    script_write(script, TRACE_BLOCK_ABSENT, .block_absent = {serial, absent_bytes});
}

void script_map(Script *script, uint32_t process, const char *path, TraceMapping mapping)
{
    mapping.stack = script_stack(script, path);
    mapping.thread = (ThreadKey){process};
    mapping.tid = 100 + process;
    script_write(script, TRACE_MAPPING, .mapping = mapping);
}

void script_pin(Script *script, const char *path, uint64_t span_bytes, uint64_t live_bytes,
                uint64_t error_bytes)
{
    StackId stack = script_stack(script, path);
    script_write(script, TRACE_PIN, .pin = {stack, span_bytes, live_bytes, error_bytes});
}

void script_ledger(Script *script, uint32_t process, TraceLedger ledger)
{
    ledger.process = (ProcessKey){process};
    ledger.time_ns = ++script->now_ns;
    ledger.sees_heap = ledger.sees_mappings = true;
    script_write(script, TRACE_LEDGER, .ledger = ledger);
}

void script_mark(Script *script, MarkKind kind, int64_t time_ns)
{
    script_write(script, TRACE_MARK, .mark = {time_ns, kind, ""});
}

static Recording *read_from(Script *script, uint64_t offset, GError **error)
{
    assert_true(trace_writer_flush(script->tables.writer, NULL));
    size_t size = trace_writer_size(script->tables.writer);
    g_autofree uint8_t *bytes = g_malloc(size);
    assert_int_equal(pread(script->fd, bytes, size, 0), size);

    int fd = memfd_create("part", 0);
    assert_int_equal(pwrite(fd, bytes, sizeof(FileHeader), 0), sizeof(FileHeader));
    assert_int_equal(pwrite(fd, bytes + offset, size - offset, sizeof(FileHeader)), size - offset);
    g_clear_pointer(&script->recording, recording_free);
    script->recording = recording_read(fd, error);
    close(fd);
    assert_true(script->recording || error);
    return script->recording;
}

Recording *script_read(Script *script, GError **error)
{
    return read_from(script, sizeof(FileHeader), error);
}

Recording *script_read_last_segment(Script *script)
{
    return read_from(script, script->segment_offset, NULL);
}

Profile *script_profile(Recording *recording, Measure measure, Filter filter)
{
    g_autoptr(Selection) selection = selection_new(recording, &filter, NULL);
    assert_non_null(selection);
    Profile *profile = profile_select(selection, measure, NULL);
    assert_non_null(profile);
    return profile;
}

Estimate script_total(Recording *recording, Measure measure, Filter filter)
{
    g_autoptr(Profile) profile = script_profile(recording, measure, filter);
    return profile_total(profile);
}

void assert_folded(Recording *recording, Measure measure, Filter filter, const char *expected)
{
    g_autoptr(Profile) profile = script_profile(recording, measure, filter);
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    folded_write(profile, &(NodeRules){0}, out);
    fclose(out);
    assert_string_equal(text, expected);
}

char *script_report(Report report, Recording *recording, bool json)
{
    g_autoptr(Selection) selection = selection_new(recording, &FILTER_ALL, NULL);
    ReportOptions options = {.json = json, .arguments = ""};
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report(selection, &options, out);
    fclose(out);
    return text;
}

json_t *script_json(Report report, Recording *recording)
{
    g_autofree char *text = script_report(report, recording, true);
    json_error_t error;
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        fail_msg("%s in %s", error.text, text);
    return root;
}

void assert_json(const json_t *value, const char *expected)
{
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT | JSON_SORT_KEYS);
    assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
}
