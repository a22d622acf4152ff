#include "script.h"

#include "live/tally.h"
#include "model/gc_allocations.h"
#include "report/gc.h"

#include <unistd.h>

enum {
    TOTALS_ONLY = 1 << PHASE_MARK | 1 << PHASE_SWEEP | GC_KNOWS_PAUSES | GC_KNOWS_HEAP |
                  GC_KNOWS_COUNT | GC_KNOWS_TIME,
    EVERYTHING = TOTALS_ONLY | GC_KNOWS_EACH | GC_KNOWS_ALLOCATIONS,
    SKEW_NS = 3, /* the runtime's clock readings lie outside ours */
};

#define IN_RUNTIME \
    ";std.array.array!(int).array;_d_newarrayU;gc_qalloc;core.internal.gc.fullcollect"

/* The collector of process n has the key n. */
typedef struct {
    Script *script;
    uint32_t process;
    uint32_t knowledge;
    TraceGcTotals totals;
} Runtime;

static void state_totals(Runtime *runtime)
{
    runtime->totals.collector = runtime->process;
    runtime->totals.time_ns = runtime->script->now_ns;
    script_write(runtime->script, TRACE_GC_TOTALS, .gc_totals = runtime->totals);
}

static void declare(Runtime *runtime)
{
    const char *note = runtime->knowledge & GC_KNOWS_EACH ? "" : "it is linked statically";
    script_write(runtime->script, TRACE_COLLECTOR,
                 .collector = {runtime->process,
                               {runtime->process},
                               runtime->script->now_ns,
                               runtime->knowledge,
                               "druntime",
                               "2.100",
                               note});
    state_totals(runtime);
}

static Runtime start(Script *script, uint32_t process, uint32_t knowledge)
{
    Runtime runtime = {script, process, knowledge, .totals.heap_bytes = MIB,
                       .totals.max_heap_bytes = MIB};
    declare(&runtime);
    return runtime;
}

static void next_segment(Runtime *runtime)
{
    script_segment(runtime->script);
    script_declare(runtime->script, runtime->process, 0, 0);
    declare(runtime);
}

/* It marks in a pause, sweeps for 1 ms, and leaves a heap of as many MiB as it paused for ms. A
 * NULL path makes it the shutdown collection. */
static void collect_on(Runtime *runtime, uint32_t thread, int64_t at_ms, const char *path,
                       uint64_t pause_ms)
{
    Script *script = runtime->script;
    uint64_t pause_ns = pause_ms * NS_PER_MS;
    TraceCollection event = {
        runtime->process,
        {thread},
        at_ms * NS_PER_MS,
        pause_ns + NS_PER_MS,
        script_stack(script, path ? path : "main;rt_term"),
        .is_shutdown = !path,
        .heap_bytes = pause_ms * MIB,
        .phase_ns = {[PHASE_MARK] = pause_ns, [PHASE_SWEEP] = NS_PER_MS},
    };
    if (runtime->knowledge & GC_KNOWS_EACH) {
        script_write(script, TRACE_GC_PAUSE,
                     .gc_pause = {event.collector, event.thread, event.time_ns, pause_ns,
                                  event.stack, event.is_shutdown});
        script_write(script, TRACE_COLLECTION, .collection = event);
    }
    script->now_ns = event.time_ns + (int64_t)event.duration_ns;

    TraceGcTotals *totals = &runtime->totals;
    totals->collections++;
    totals->total_ns += event.duration_ns + SKEW_NS;
    totals->pause_ns += pause_ns + SKEW_NS;
    totals->max_pause_ns = MAX(totals->max_pause_ns, pause_ns + SKEW_NS);
    totals->phase_ns[PHASE_MARK] += pause_ns;
    totals->phase_ns[PHASE_SWEEP] += NS_PER_MS;
    totals->heap_bytes = event.heap_bytes;
    totals->max_heap_bytes = MAX(totals->max_heap_bytes, event.heap_bytes);
    state_totals(runtime);
}

static void collect(Runtime *runtime, int64_t at_ms, const char *path, uint64_t pause_ms)
{
    collect_on(runtime, runtime->process, at_ms, path, pause_ms);
}

static void allocate(Runtime *runtime, const char *path, uint64_t size_bytes)
{
    Script *script = runtime->script;
    StackId stack = script_stack(script, path);
    script_write(
        script, TRACE_GC_ALLOC,
        .gc_alloc = {runtime->process, {runtime->process}, ++script->now_ns, stack, size_bytes});
}

static Recording *finish(Script *script, int64_t at_ms)
{
    script->now_ns = at_ms * NS_PER_MS;
    script_end(script);
    return script_read(script, NULL);
}

/* 100 ms in two segments, with pauses of 4, 20, 6 and 2 ms. */
static Script *usual_run(uint32_t knowledge)
{
    Script *script = script_new(0);
    Runtime runtime = start(script, 1, knowledge);
    if (knowledge & GC_KNOWS_ALLOCATIONS) {
        allocate(&runtime, "main;parse" IN_RUNTIME, 1000);
        allocate(&runtime, "main;build;GC_malloc", 3000);
    }
    collect(&runtime, 10, "main;parse" IN_RUNTIME, 4);
    collect(&runtime, 30, "main;build;GC_malloc", 20);
    script->now_ns = 55 * NS_PER_MS;
    next_segment(&runtime);
    collect(&runtime, 60, "main;parse" IN_RUNTIME, 6);
    collect(&runtime, 90, NULL, 2);
    finish(script, 100);
    return script;
}

static json_t *report(Recording *recording, Filter filter)
{
    g_autoptr(Selection) selection = selection_new(recording, &filter, NULL);
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report_gc(selection, &(ReportOptions){.json = true, .row_count = REPORT_DEFAULT_COUNT}, out);
    fclose(out);
    json_t *root = json_loads(text, 0, NULL);
    free(text);
    return root;
}

static json_t *first_of(const json_t *root)
{
    return json_array_get(json_object_get(root, "collectors"), 0);
}

/* `keys` are separated by spaces, and `expected` is an array of their values. */
static void assert_values(const json_t *object, const char *keys, const char *expected)
{
    g_auto(GStrv) names = g_strsplit(keys, " ", 0);
    json_auto_t *values = json_array();
    for (char **name = names; *name; name++)
        assert_int_equal(json_array_append(values, json_object_get(object, *name)), 0);
    assert_json(values, expected);
}

static void assert_figures(Recording *recording, Filter filter, const char *keys,
                           const char *expected)
{
    json_auto_t *root = report(recording, filter);
    assert_values(first_of(root), keys, expected);
}

static json_t *item(const json_t *object, const char *key, size_t index)
{
    return json_array_get(json_object_get(object, key), index);
}

static void assert_says(Report which, Recording *recording, const char *part)
{
    g_autofree char *text = script_report(which, recording, false);
    if (!strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text);
}

static void the_whole_is_the_runtimes_last_totals(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = usual_run(EVERYTHING);
    json_auto_t *root = report(script->recording, FILTER_ALL);
    const json_t *gc = first_of(root);
    assert_values(gc, "name pid collections prep_ns mark_ns sweep_ns recover_ns total_ns pause_ns",
                  "['druntime',101,4,null,32000000,4000000,null,36000012,32000012]");
    assert_values(gc, "max_pause_ns max_heap_bytes median_pause_ns p90_pause_ns includes_shutdown",
                  "[20000003,20971520,4000000,20000000,true]");
    assert_int_equal(lround(json_real_value(json_object_get(gc, "pause_percent"))), 32);
    assert_values(item(gc, "pauses", 1), "time_ns duration_ns shutdown function stack",
                  "[30000000,20000000,false,'build',['main','build','GC_malloc']]");
    assert_values(item(gc, "pauses", 3), "shutdown", "[true]");
    assert_values(item(gc, "triggers", 0), "function collections pause_ns", "['build',1,20000000]");
    assert_values(item(gc, "triggers", 1), "function collections pause_ns", "['parse',2,10000000]");
    assert_null(item(gc, "triggers", 2));
    assert_values(item(gc, "allocation_sites", 0), "function bytes", "['build',3000]");
    assert_values(root, "warnings", "[[]]");

    assert_says(report_gc, script->recording,
                "\nGC summary:   20 MB,    4 GC   36 ms, Pauses   32 ms <   20 ms\n");
    assert_says(report_gc, script->recording, "(shutdown)");
    assert_says(report_gc, script->recording, "page recovery    not measured");
}

static void adjacent_ranges_add_up_wherever_they_meet(G_GNUC_UNUSED void **state)
{
    static const char *const KEYS[] = {"collections", "mark_ns", "total_ns", "pause_ns"};
    for (int each = 0; each < 2; each++) {
        g_autoptr(Script) script = usual_run(each ? EVERYTHING : TOTALS_ONLY);
        json_auto_t *whole = report(script->recording, FILTER_ALL);
        for (int64_t cut_ns = NS_PER_MS; cut_ns < 100 * NS_PER_MS; cut_ns += NS_PER_MS / 2) {
            json_auto_t *early = report(script->recording, RANGE(0, cut_ns));
            json_auto_t *late = report(script->recording, RANGE(cut_ns, TIME_NEVER));
            for (size_t i = 0; i < G_N_ELEMENTS(KEYS); i++)
                assert_int_equal(json_integer_value(json_object_get(first_of(early), KEYS[i])) +
                                     json_integer_value(json_object_get(first_of(late), KEYS[i])),
                                 json_integer_value(json_object_get(first_of(whole), KEYS[i])));
            if (each)
                assert_int_equal(json_integer_value(json_object_get(first_of(late), "collections")),
                                 json_array_size(json_object_get(first_of(late), "pauses")));
        }
    }
}

static void a_share_is_of_what_lies_within_the_range(G_GNUC_UNUSED void **state)
{
    const char *keys = "pause_ns pause_percent total_percent";
    g_autoptr(Script) script = usual_run(EVERYTHING);
    Recording *recording = script->recording;
    assert_figures(recording, RANGE(30 * NS_PER_MS, 50 * NS_PER_MS), keys,
                   "[20000000,100.0,100.0]");
    assert_figures(recording, RANGE(30 * NS_PER_MS, 51 * NS_PER_MS + 1), "total_ns total_percent",
                   "[21000003,100.0]");
    assert_figures(recording, RANGE(27 * NS_PER_MS, 31 * NS_PER_MS), keys, "[20000000,25.0,25.0]");
}

static void a_range_has_its_own_extremes(G_GNUC_UNUSED void **state)
{
    const char *keys = "collections max_pause_ns max_heap_bytes";
    g_autoptr(Script) seen = usual_run(EVERYTHING);
    assert_figures(seen->recording, RANGE(70 * NS_PER_MS, TIME_NEVER), keys, "[1,2000000,6291456]");
    assert_figures(seen->recording, RANGE(70 * NS_PER_MS, 80 * NS_PER_MS), keys, "[0,0,6291456]");

    g_autoptr(Script) unseen = usual_run(TOTALS_ONLY);
    assert_figures(unseen->recording, RANGE(20 * NS_PER_MS, TIME_NEVER), keys,
                   "[3,20000003,20971520]");
    assert_figures(unseen->recording, RANGE(70 * NS_PER_MS, TIME_NEVER), keys, "[1,null,6291456]");
}

static void what_is_not_known_is_null(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = usual_run(TOTALS_ONLY);
    assert_figures(script->recording, FILTER_ALL,
                   "collections pauses triggers p99_pause_ns allocated_bytes note",
                   "[4,null,null,null,null,'it is linked statically']");
    g_autoptr(Selection) selection = selection_new(script->recording, &FILTER_ALL, NULL);
    g_autoptr(GError) error = NULL;
    assert_false(gc_allocations_require(selection, &error));
    assert_non_null(strstr(error->message, "linked statically"));

    g_autoptr(Script) strange = usual_run(0);
    assert_figures(
        strange->recording, FILTER_ALL,
        "collections total_ns pause_ns pause_percent max_pause_ns max_heap_bytes summary",
        "[null,null,null,null,null,null,"
        "'GC summary:    ? MB,    ? GC    ? ms, Pauses    ? ms <    ? ms']");
    assert_says(report_summary, strange->recording, "its cost was not measured");
}

static void a_last_segment_stands_alone(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = usual_run(EVERYTHING);
    Recording *recording = script_read_last_segment(script);
    assert_figures(recording, FILTER_ALL, "collections pause_ns max_pause_ns",
                   "[4,32000012,20000003]");
    assert_figures(recording, RANGE(55 * NS_PER_MS, TIME_NEVER), "collections pause_ns",
                   "[2,8000006]");
    assert_says(report_gc, recording, "the trace has 2 only in the totals");
}

static void threads_and_processes_are_told_apart(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = script_new(0);
    script_write(script, TRACE_THREAD, .thread = {{9}, {1}, 5, 109});
    script_fork(script, 1, 2);
    Runtime parent = start(script, 1, EVERYTHING), child = start(script, 2, EVERYTHING);
    collect(&parent, 10, "main;parse", 4);
    collect_on(&parent, 9, 20, "worker", 5);
    collect(&child, 30, "main;serve", 30);
    Recording *recording = finish(script, 100);

    assert_figures(recording, FILTER_ALL, "pid collections", "[102,1]");
    assert_figures(recording, ONLY(1), "pid collections", "[101,2]");
    assert_figures(recording, (Filter){.to_ns = TIME_NEVER, .thread = "109"},
                   "pid collections pause_ns max_pause_ns", "[101,1,5000000,5000000]");
}

static void a_shutdown_collection_may_lie_outside_the_totals(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = script_new(0);
    Runtime runtime = start(script, 1, EVERYTHING);
    collect(&runtime, 10, "main", 4);
    script_write(script, TRACE_COLLECTION,
                 .collection = {1, {1}, 20 * NS_PER_MS, NS_PER_MS, .is_shutdown = 1});
    Recording *recording = finish(script, 100);
    assert_figures(recording, FILTER_ALL, "collections includes_shutdown", "[1,false]");
    assert_says(report_gc, recording, "leave out");
}

static void many_pauses_have_percentiles_and_a_short_chart(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = script_new(0);
    Runtime runtime = start(script, 1, EVERYTHING);
    for (int64_t i = 1; i <= 200; i++)
        collect(&runtime, 500 * i, "main;work", (uint64_t)(i * 7 % 200 + 1));
    Recording *recording = finish(script, 101000);
    assert_figures(recording, FILTER_ALL, "median_pause_ns p90_pause_ns p99_pause_ns",
                   "[100000000,180000000,198000000]");
    assert_says(report_gc, recording, "Pauses in each 10");
}

static void summary_gives_a_verdict_only_if_there_is_a_collector(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = usual_run(EVERYTHING);
    json_auto_t *root = script_json(report_summary, script->recording);
    const json_t *gc = json_object_get(root, "gc");
    assert_values(gc, "verdict max_pause_ns", "['took much of the time',20000003]");
    assert_values(item(gc, "allocation_sites", 0), "function", "['build']");
    assert_says(report_summary, script->recording, "more: sonde gc");

    g_autoptr(Script) plain = script_new(0);
    Recording *recording = finish(plain, 100);
    json_auto_t *summary = script_json(report_summary, recording);
    assert_values(summary, "gc", "[null]");
    json_auto_t *empty = report(recording, FILTER_ALL);
    assert_values(empty, "collectors", "[[]]");
    assert_says(report_gc, recording, "No garbage collector was seen");
}

static void a_collected_heap_explains_resident_memory(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = script_new(0);
    script_tick(script, TICK_MEMORY, 100 * MIB);
    script_ledger(script, 1, (TraceLedger){.rss_bytes = 100 * MIB, .gc_heap_bytes = 90 * MIB});
    Recording *recording = finish(script, 100);
    assert_says(report_summary, recording, ", mostly a garbage collector's heap\n");
    assert_says(report_memory, recording, "g gc_heap      90.00MiB");
    assert_says(report_memory, recording, "|gggggggggg");
}

static void keep_line(void *lines, const char *line, G_GNUC_UNUSED int64_t uptime_ns)
{
    json_auto_t *record = json_loads(line, 0, NULL);
    json_array_append(lines, json_object_get(record, "gc"));
}

/* The `gc` section of each record. */
static json_t *statistics(Script *script)
{
    json_t *lines = json_array();
    g_autoptr(Tally) tally = tally_new(TALLY_INTERVALS, (StatsStyle){"gc", true}, keep_line, lines);
    assert_int_equal(lseek(script->fd, 0, SEEK_SET), 0);
    assert_true(trace_reader_feed_fd(tally_reader(tally), script->fd, NULL));
    return lines;
}

static void statistics_sum_all_collectors_and_each_once(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = script_new(0);
    script_tick(script, TICK_START, MIB);
    script_fork(script, 1, 2);
    Runtime parent = start(script, 1, EVERYTHING), child = start(script, 2, EVERYTHING);
    allocate(&parent, "main", 1000);
    collect(&parent, 10, "main", 8);
    collect(&child, 20, "main", 5);
    script_tick(script, TICK_MEMORY, MIB);
    script_exit(script, 2);
    collect(&child, 30, "main", 2);
    next_segment(&parent);
    collect(&parent, 40, "main", 3);
    script_tick(script, TICK_MEMORY, MIB);
    finish(script, 100);

    json_auto_t *lines = statistics(script);
    const char *keys = "collections interval_collections interval_pause_ns interval_max_pause_ns "
                       "heap_bytes interval_bytes prep_ns";
    assert_true(json_is_null(json_array_get(lines, 0)));
    assert_values(json_array_get(lines, 1), keys, "[2,2,13000006,8000000,13631488,1000,null]");
    assert_values(json_array_get(lines, 2), keys, "[4,2,5000006,3000000,3145728,0,null]");
}

static void what_a_child_inherits_is_not_its_share_of_time(G_GNUC_UNUSED void **state)
{
    g_autoptr(Script) script = script_new(0);
    Runtime parent = start(script, 1, EVERYTHING);
    collect(&parent, 10, "main", 39);
    script_fork(script, 1, 2);
    Runtime child = start(script, 2, EVERYTHING);
    child.totals = parent.totals;
    collect(&child, 60, "main", 5);
    script_tick(script, TICK_MEMORY, MIB);
    Recording *recording = finish(script, 100);

    json_auto_t *root = report(recording, ONLY(2));
    assert_values(first_of(root), "collections pause_ns", "[2,44000006]");
    assert_int_equal(lround(json_real_value(json_object_get(first_of(root), "pause_percent"))), 10);
    json_auto_t *lines = statistics(script);
    assert_values(json_array_get(lines, 0), "collections pause_ns", "[2,44000003]");
}

static void a_launched_program_has_no_past(G_GNUC_UNUSED void **state)
{
    for (uint32_t is_attached = 0; is_attached < 2; is_attached++) {
        g_autoptr(Script) script = script_new(0);
        /* Without its exec, as the recorder declares a command. */
        script->settings.is_attached = is_attached;
        script->segment_count = 0;
        script_segment(script);
        script_declare(script, 1, 0, 0);
        Runtime runtime = start(script, 1, TOTALS_ONLY);
        collect(&runtime, 10, "main", 30);
        collect(&runtime, 50, "main", 10);
        script->now_ns = 100 * NS_PER_MS;
        script_end(script);
        json_auto_t *root = report(script_read_last_segment(script), FILTER_ALL);
        assert_int_equal(lround(json_real_value(json_object_get(first_of(root), "pause_percent"))),
                         is_attached ? 10 : 40);
    }
}

static void summary_tells_of_the_first_errors_and_the_last(G_GNUC_UNUSED void **state)
{
    static const char *const TEXTS[] = {"hello", "a", "b", "c", "d"};
    g_autoptr(Script) script = script_new(0);
    for (int i = 0; i < 5; i++)
        script_write(script, TRACE_MESSAGE,
                     .message = {{1}, 10 + i, i ? LEVEL_ERROR : LEVEL_INFO, {0}, TEXTS[i]});
    Recording *recording = finish(script, 100);
    json_auto_t *root = script_json(report_summary, recording);
    const json_t *messages = json_object_get(root, "messages");
    assert_values(messages, "count error_count", "[5,4]");
    assert_values(item(messages, "errors", 0), "text", "['a']");
    assert_values(item(messages, "errors", 2), "text", "['d']");
    assert_says(report_summary, recording, "the program reported 4 errors");
}

static void impossible_records_are_refused(G_GNUC_UNUSED void **state)
{
    const struct {
        TraceRecord record;
        const char *message;
    } cases[] = {
        {{TRACE_GC_TOTALS, .gc_totals = {.collector = 7}}, "collector 7 is not declared"},
        {{TRACE_GC_PAUSE, .gc_pause = {.collector = 1, .thread = {7}}}, "thread 7 is not declared"},
        {{TRACE_GC_TOTALS, .gc_totals = {1, .phase_ns[PHASE_MARK] = UINT64_MAX}}, "impossibly"},
        {{TRACE_COLLECTION, .collection = {1, {1}, .duration_ns = UINT64_MAX}}, "impossibly"},
        {{TRACE_GC_PAUSE, .gc_pause = {1, {1}, .duration_ns = UINT64_MAX}}, "impossibly"},
        {{TRACE_GC_ALLOC, .gc_alloc = {1, {1}, .size_bytes = UINT64_MAX}}, "impossibly"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Script) script = script_new(0);
        start(script, 1, EVERYTHING);
        trace_write(script->tables.writer, &cases[i].record);
        g_autoptr(GError) error = NULL;
        assert_null(script_read(script, &error));
        assert_non_null(strstr(error->message, cases[i].message));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_is_the_runtimes_last_totals),
        cmocka_unit_test(adjacent_ranges_add_up_wherever_they_meet),
        cmocka_unit_test(a_share_is_of_what_lies_within_the_range),
        cmocka_unit_test(a_range_has_its_own_extremes),
        cmocka_unit_test(what_is_not_known_is_null),
        cmocka_unit_test(a_last_segment_stands_alone),
        cmocka_unit_test(threads_and_processes_are_told_apart),
        cmocka_unit_test(a_shutdown_collection_may_lie_outside_the_totals),
        cmocka_unit_test(many_pauses_have_percentiles_and_a_short_chart),
        cmocka_unit_test(summary_gives_a_verdict_only_if_there_is_a_collector),
        cmocka_unit_test(a_collected_heap_explains_resident_memory),
        cmocka_unit_test(statistics_sum_all_collectors_and_each_once),
        cmocka_unit_test(what_a_child_inherits_is_not_its_share_of_time),
        cmocka_unit_test(a_launched_program_has_no_past),
        cmocka_unit_test(summary_tells_of_the_first_errors_and_the_last),
        cmocka_unit_test(impossible_records_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
