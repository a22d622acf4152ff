#include "troupe.h"

#include "live/sections.h"
#include "live/tally.h"
#include "report/json.h"

static int64_t tick(Script *script, uint32_t reasons)
{
    script_write(script, TRACE_TICK, .tick = {++script->now_ns, reasons, 0, 0, 0});
    return script->now_ns;
}

static void collect(void *lines, const char *line, G_GNUC_UNUSED int64_t uptime_ns)
{
    g_ptr_array_add(lines, g_strdup(line));
}

static GPtrArray *lines_of(Script *script, TallyMode mode, const char *options)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Tally) tally = tally_new(mode, (StatsStyle){options, false}, collect, lines);
    feed_reader(tally_reader(tally), script);
    tally_finish(tally);
    return lines;
}

static int64_t figure(const char *line, const char *section, const char *key)
{
    json_auto_t *record = json_loads(line, 0, NULL);
    const json_t *value = json_object_get(json_object_get(record, section), key);
    assert_true(json_is_integer(value));
    return json_integer_value(value);
}

static void compare_with_model(uint32_t seed, uint64_t interval_bytes)
{
    g_autoptr(Script) script = script_new(interval_bytes);
    g_auto(Troupe) troupe = troupe_new(script, seed);
    int64_t until_ns[20];
    for (size_t i = 0; i < G_N_ELEMENTS(until_ns); i++) {
        for (int step = 0; step < 100; step++)
            troupe_act(&troupe);
        bool is_last = i + 1 == G_N_ELEMENTS(until_ns);
        int64_t time_ns = tick(script, is_last ? TICK_END : TICK_MEMORY);
        until_ns[i] = is_last ? TIME_NEVER : time_ns;
    }
    script_end(script);

    g_autoptr(GPtrArray) lines = lines_of(script, TALLY_INTERVALS, "json");
    assert_int_equal(lines->len, G_N_ELEMENTS(until_ns));
    Recording *recording = script_read(script, NULL);
    for (size_t i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];
        Filter all = RANGE(0, until_ns[i]), last = RANGE(i ? until_ns[i - 1] : 0, until_ns[i]);
        assert_int_equal(figure(line, "heap", "live_bytes"),
                         script_total(recording, MEASURE_INUSE_SPACE, all).value);
        assert_int_equal(figure(line, "heap", "live_objects"),
                         script_total(recording, MEASURE_INUSE_OBJECTS, all).value);
        assert_int_equal(figure(line, "heap", "interval_bytes"),
                         script_total(recording, MEASURE_ALLOC_SPACE, last).value);
        assert_int_equal(figure(line, "cpu", "interval_ns"),
                         script_total(recording, MEASURE_CPU, last).value);
    }
}

TEST(figures_equal_the_models_through_segments_forks_execs_and_exits)
{
    for (uint32_t seed = 0; seed < 20; seed++)
        compare_with_model(seed, seed % 2 ? 1000 : 0);
}

static void churn(Script *script, int count)
{
    for (int i = 0; i < count; i++)
        script_release(script, 1, script_allocate(script, 1, "main", 7));
}

/* The parent frees a block, churns and ends before its child is heard of. */
static GPtrArray *report_fork_late(int churn_count)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t freed = script_allocate(script, 1, "main", 100);
    script_allocate(script, 1, "main", 20);
    TraceHeapStart start = {{2}, ++script->now_ns, script->next_serial[1], {1}};
    script_release(script, 1, freed);
    script_allocate(script, 1, "main", 3);
    churn(script, churn_count);
    script_exit(script, 1);
    tick(script, TICK_REQUEST);
    script_declare(script, 2, 1, start.time_ns);
    script_write(script, TRACE_HEAP_START, .heap_start = start);
    tick(script, TICK_MEMORY);
    return lines_of(script, TALLY_INTERVALS, "heap");
}

TEST(a_child_has_the_heap_of_the_moment_of_its_fork_or_an_unknown_one)
{
    g_autoptr(GPtrArray) soon = report_fork_late(1000);
    assert_contains((char *)soon->pdata[0], " heap.live=120 ");
    g_autoptr(GPtrArray) too_late = report_fork_late(200000);
    assert_contains((char *)too_late->pdata[0], " heap.live=- ");
}

TEST(a_record_waits_for_a_name_that_comes_in_the_next_segment)
{
    g_autoptr(Script) script = script_new(0);
    TraceFrame frame = {{1}, 0x1234};
    StackId stack = trace_intern_stack(&script->tables, (StackId){0},
                                       trace_intern_frame(&script->tables, frame));
    script_write(script, TRACE_CPU_SAMPLE, .cpu_sample = {{1}, 5, stack, 1, 2 * NS_PER_MS});
    int64_t time_ns = tick(script, TICK_MEMORY);
    script_write(script, TRACE_WATERMARK, .watermark_ns = time_ns);

    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Tally) tally = tally_new(TALLY_INTERVALS, (StatsStyle){"top", false}, collect, lines);
    feed_reader(tally_reader(tally), script);
    assert_int_equal(lines->len, 0);

    script_segment(script);
    TraceSymbol symbol = {.frame = trace_intern_frame(&script->tables, frame),
                          .function = trace_intern_string(&script->tables, "f<a, b=\n\033>")};
    script_write(script, TRACE_SYMBOL, .symbol = symbol);
    script_write(script, TRACE_WATERMARK, .watermark_ns = time_ns + 1);
    feed_reader(tally_reader(tally), script);
    assert_int_equal(lines->len, 1);
    assert_contains((char *)lines->pdata[0], " top.cpu=f<a\\x2c\\x20b\\x3d\\");
    assert_null(strchr(lines->pdata[0], '\033'));
    assert_string_equal(strchr(lines->pdata[0], '\n'), "\n");
}

TEST(a_request_is_apart_from_the_intervals_and_has_its_own_ledger)
{
    g_autoptr(Script) script = script_new(0);
    tick(script, TICK_START);
    script_sample(script, 1, "main", 10);
    script_write(script, TRACE_MEMORY, .memory = {{1}, script->now_ns + 1, .file_bytes = 4096});
    tick(script, TICK_REQUEST);
    script_write(script, TRACE_LEDGER, .ledger = {{1}, ++script->now_ns, .pss_bytes = 1024});
    script_sample(script, 1, "main", 5);
    script_write(script, TRACE_MEMORY, .memory = {{1}, script->now_ns + 1, .file_bytes = 8192});
    tick(script, TICK_MEMORY);

    g_autoptr(GPtrArray) lines = lines_of(script, TALLY_INTERVALS, "json");
    assert_int_equal(lines->len, 2);
    assert_int_equal(figure(lines->pdata[1], "cpu", "interval_ns"), 15);

    g_autoptr(GPtrArray) latest = lines_of(script, TALLY_LATEST, "json");
    assert_int_equal(latest->len, 1);
    assert_int_equal(figure(latest->pdata[0], "cpu", "interval_ns"), 10);
    assert_int_equal(figure(latest->pdata[0], "memory", "rss_bytes"), 4096);
    assert_int_equal(figure(latest->pdata[0], "memory", "pss_bytes"), 1024);
}

static void discard(G_GNUC_UNUSED void *context, G_GNUC_UNUSED const char *line,
                    G_GNUC_UNUSED int64_t uptime_ns)
{
}

/* Each round has a segment, processes, threads, frames and blocks of its own. */
static void live_a_round(Script *script, uint32_t round)
{
    script_segment(script);
    for (uint32_t key = 2 + round * 100; key < 2 + (round + 1) * 100; key++) {
        script_declare(script, key, 1, ++script->now_ns);
        script_write(script, TRACE_HEAP_START, .heap_start = {{key}, script->now_ns, 1, {0}});
        FrameId frame = trace_intern_frame(&script->tables, (TraceFrame){{1}, key});
        StackId stack = trace_intern_stack(&script->tables, (StackId){0}, frame);
        script_write(script, TRACE_CPU_SAMPLE, .cpu_sample = {{key}, script->now_ns, stack, 1, 1});
        for (int is_free = 0; is_free < 2; is_free++)
            trace_write_heap_event(
                script->tables.writer,
                &(TraceHeapEvent){{key}, stack, ++script->now_ns, 1, 8, is_free});
        script_write(script, TRACE_THREAD_END, .thread_end = {{key}, ++script->now_ns});
        script_exit(script, key);
    }
    script_write(script, TRACE_WATERMARK, .watermark_ns = tick(script, TICK_MEMORY));
}

TEST(memory_does_not_follow_the_length_of_the_trace)
{
    g_autoptr(GBytes) probe = g_bytes_new_take(g_malloc0(MIB), MIB);
    bool is_counted = bytes_in_use() >= MIB;
    g_clear_pointer(&probe, g_bytes_unref);
    if (!is_counted)
        skip(); /* a sanitizer has replaced the allocator */

    g_autoptr(Script) script = script_new(0);
    g_autoptr(Tally) tally = tally_new(TALLY_INTERVALS, (StatsStyle){"top", false}, discard, NULL);
    size_t settled_bytes = 0;
    for (uint32_t round = 0; round < 500; round++) {
        live_a_round(script, round);
        feed_reader(tally_reader(tally), script);
        if (round == 100)
            settled_bytes = bytes_in_use();
    }
    /* Keeping 8 bytes of each later process would break this bound. */
    assert_in_range(bytes_in_use(), 0, settled_bytes + 256 * KIB);
}

TEST(an_interval_is_a_time_or_an_amount)
{
    static const struct {
        const char *text;
        StatsInterval meaning;
    } CASES[] = {
        {"2", {2 * NS_PER_SECOND, 0}},    {"500ms", {500 * NS_PER_MS, 0}},
        {"2m", {120 * NS_PER_SECOND, 0}}, {"2M", {0, 2 * MIB}},
        {"10MB", {0, 10000000}},          {"256MiB", {0, 256 * MIB}},
        {"64k", {0, 64 * KIB}},           {"1048576B", {0, MIB}},
    };
    StatsInterval interval;
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        assert_true(stats_interval_parse(CASES[i].text, &interval, NULL));
        assert_memory_equal(&interval, &CASES[i].meaning, sizeof interval);
    }
    static const char *const REFUSED[] = {"", "0", "-1s", "1ms", "1KiB", "1048576", "soon", "M"};
    for (size_t i = 0; i < G_N_ELEMENTS(REFUSED); i++)
        assert_false(stats_interval_parse(REFUSED[i], &interval, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_equal_the_models_through_segments_forks_execs_and_exits),
        cmocka_unit_test(a_child_has_the_heap_of_the_moment_of_its_fork_or_an_unknown_one),
        cmocka_unit_test(a_record_waits_for_a_name_that_comes_in_the_next_segment),
        cmocka_unit_test(a_request_is_apart_from_the_intervals_and_has_its_own_ledger),
        cmocka_unit_test(memory_does_not_follow_the_length_of_the_trace),
        cmocka_unit_test(an_interval_is_a_time_or_an_amount),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
