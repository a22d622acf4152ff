/* The memory report, the verdict in the summary, and pauses. */
#include "script.h"

#include "model/pauses.h"

static json_t *first_process(const json_t *root, const char *key)
{
    return json_object_get(json_array_get(json_object_get(root, "processes"), 0), key);
}

static json_t *member_at(const json_t *array, size_t index, const char *key)
{
    return json_object_get(json_array_get(array, index), key);
}

static void assert_says(Report report, Recording *recording, const char *part)
{
    g_autofree char *text = script_report(report, recording, false);
    assert_contains(text, part);
}

static void assert_omits(Report report, Recording *recording, const char *part)
{
    g_autofree char *text = script_report(report, recording, false);
    if (strstr(text, part))
        fail_msg("'%s' has '%s'", text, part);
}

TEST(other_is_what_the_rows_leave)
{
    g_autoptr(Script) script = script_new(0);
    script_ledger(script, 1,
                  (TraceLedger){.rss_bytes = 1000,
                                .heap_live_bytes = 1,
                                .heap_free_bytes = 2,
                                .mapped_bytes = 4,
                                .stacks_bytes = 8,
                                .files_bytes = 16,
                                .shared_bytes = 32,
                                .profiler_bytes = 64,
                                .padding_bytes = 1,
                                .static_bytes = 9});
    json_auto_t *root = script_json(report_memory, script_read(script, NULL));
    assert_json(first_process(root, "ledger"),
                "{'files':16,'gc_heap':0,'heap_free':2,'heap_live':1,'mapped':4,'other':873,"
                "'profiler':64,'rss':1000,'shared':32,'stacks':8}");
    assert_json(first_process(root, "static_bytes"), "9");
    assert_json(first_process(root, "ledger_ns"), "3");
}

TEST(rows_that_were_not_measured_are_null_and_go_to_other)
{
    g_autoptr(Script) script = script_new(0);
    script_write(script, TRACE_LEDGER,
                 .ledger = {{1}, 5, .rss_bytes = 100, .heap_live_bytes = 7, .files_bytes = 10});
    Recording *recording = script_read(script, NULL);
    json_auto_t *root = script_json(report_memory, recording);
    assert_json(first_process(root, "ledger"),
                "{'files':10,'gc_heap':0,'heap_free':null,'heap_live':null,'mapped':null,"
                "'other':90,'profiler':0,'rss':100,'shared':0,'stacks':0}");
    assert_says(report_memory, recording, "heap_live, heap_free and mapped were not measured");
}

TEST(each_point_of_the_series_takes_the_first_ledger_of_its_interval)
{
    g_autoptr(Script) script = script_new(0);
    script_tick(script, TICK_START | TICK_MEMORY, 10);
    script_tick(script, TICK_MEMORY, 20);
    script_tick(script, TICK_STATS, 25);
    script_ledger(script, 1, (TraceLedger){.rss_bytes = 21, .pss_bytes = 19});
    script_ledger(script, 1, (TraceLedger){.rss_bytes = 22, .pss_bytes = 18});
    script_tick(script, TICK_MEMORY, 30);
    script_write(script, TRACE_MEMORY, .memory = {{1}, 99, .file_bytes = 40});

    json_auto_t *root = script_json(report_memory, script_read(script, NULL));
    json_t *series = first_process(root, "series");
    assert_int_equal(json_array_size(series), 3);
    assert_json(json_array_get(series, 0),
                "{'anonymous_bytes':10,'file_bytes':0,'ledger':null,'pss_bytes':null,"
                "'recorder_rss_bytes':6,'rss_bytes':10,'shared_bytes':0,'stack_bytes':5,'stacks':4,"
                "'swap_bytes':0,'threads':2,'threads_started':3,'uptime_ns':3}");
    assert_json(member_at(series, 1, "pss_bytes"), "19");
    assert_json(member_at(series, 2, "ledger"), "null");
    assert_json(first_process(root, "pss_bytes"), "18");
}

TEST(a_ledger_belongs_to_the_tick_that_called_for_it)
{
    g_autoptr(Script) script = script_new(0);
    script_tick(script, TICK_MEMORY, 10);
    script->now_ns = 100;
    script_tick(script, TICK_MEMORY, 20);
    int64_t called_ns = script->now_ns;
    script->now_ns = 200;
    script_tick(script, TICK_MEMORY, 30);
    script_write(script, TRACE_LEDGER, .ledger = {{1}, called_ns - 1, .pss_bytes = 19});

    json_auto_t *root = script_json(report_memory, script_read(script, NULL));
    json_t *series = first_process(root, "series");
    assert_json(member_at(series, 0, "pss_bytes"), "null");
    assert_json(member_at(series, 1, "pss_bytes"), "19");
    assert_json(member_at(series, 2, "pss_bytes"), "null");
}

TEST(a_ledger_that_rss_has_left_behind_says_so)
{
    g_autoptr(Script) script = script_new(0);
    script_ledger(script, 1, (TraceLedger){.rss_bytes = 100 * MIB});
    script_tick(script, TICK_MEMORY, 105 * MIB);
    assert_omits(report_memory, script_read(script, NULL), "out of date");
    script_tick(script, TICK_MEMORY, 300 * MIB);
    assert_says(report_memory, script_read(script, NULL),
                "RSS was 300.00MiB by 5ns, so the ledger");
}

TEST(the_chart_keeps_a_spike_and_fits_the_screen)
{
    g_autoptr(Script) script = script_new(0);
    for (int64_t second = 1; second < 1000; second++) {
        script->now_ns = second * NS_PER_SECOND;
        script_tick(script, TICK_MEMORY, second == 555 ? 550 * MIB : 100 * MIB);
        if (second != 555)
            script_ledger(script, 1,
                          (TraceLedger){.rss_bytes = 100 * MIB,
                                        .heap_live_bytes = 30 * MIB,
                                        .heap_free_bytes = 70 * MIB});
    }
    script_end(script);
    g_autofree char *text = script_report(report_memory, script_read(script, NULL), false);
    assert_contains(text, "100.00MiB |###-------\n");
    assert_contains(text, "550.00MiB |???");
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    assert_in_range(g_strv_length(lines), 20, 40);
    for (char **line = lines; *line; line++)
        assert_in_range(g_utf8_strlen(*line, -1), 0, 80);
}

TEST(the_chart_repeats_a_ledger_until_rss_moves)
{
    g_autoptr(Script) script = script_new(0);
    script_ledger(script, 1, (TraceLedger){.rss_bytes = 100 * MIB, .mapped_bytes = 100 * MIB});
    static const uint64_t RSS_MIB[] = {100, 200, 100};
    for (size_t i = 0; i < G_N_ELEMENTS(RSS_MIB); i++) {
        script->now_ns = (int64_t)(i + 1) * NS_PER_SECOND;
        script_tick(script, TICK_MEMORY, RSS_MIB[i] * MIB);
    }
    script_end(script);
    g_autofree char *text = script_report(report_memory, script_read(script, NULL), false);
    assert_contains(text, "1.00s   100.00MiB |mmm");
    assert_contains(text, "2.00s   200.00MiB |???");
    assert_contains(text, "3.00s   100.00MiB |???");
}

#define FRAGMENTED ((TraceLedger){.rss_bytes = 128 * MIB, .heap_free_bytes = 100 * MIB})

TEST(only_pins_beyond_chance_are_named)
{
    g_autoptr(Script) script = script_new(0);
    /* Neither of these two is evident alone. */
    script_pin(script, "a;session", 31 * MIB, MIB, 12 * MIB);
    script_pin(script, "b;session;xmalloc", 31 * MIB, MIB, 12 * MIB);
    script_pin(script, "noisy", 50 * MIB, 20 * MIB, 11 * MIB);
    script_pin(script, "slight", 2 * MIB, MIB, 0);
    script_pin(script, "dense", 10 * MIB, 20 * MIB, 0);
    script_ledger(script, 1, FRAGMENTED);

    Recording *recording = script_read(script, NULL);
    json_auto_t *root = script_json(report_memory, recording);
    json_t *pins = first_process(root, "pins");
    assert_int_equal(json_array_size(pins), 1);
    assert_json(member_at(pins, 0, "function"), "'session'");
    assert_int_equal(json_integer_value(member_at(pins, 0, "pinned_bytes")), 60 * MIB);
    assert_says(report_summary, recording, "60.00MiB is pinned by blocks from session");

    script_ledger(script, 1, FRAGMENTED);
    assert_says(report_memory, script_read(script, NULL), "the allocator keeps");
}

TEST(pins_claim_no_more_than_is_free)
{
    g_autoptr(Script) script = script_new(0);
    script_pin(script, "a", 150 * MIB, 0, 0);
    script_pin(script, "b", 50 * MIB, 0, 0);
    script_ledger(script, 1, FRAGMENTED);
    json_auto_t *root = script_json(report_memory, script_read(script, NULL));
    json_t *pins = first_process(root, "pins");
    assert_int_equal(json_integer_value(member_at(pins, 0, "pinned_bytes")), 75 * MIB);
    assert_int_equal(json_integer_value(member_at(pins, 1, "pinned_bytes")), 25 * MIB);
}

TEST(an_untouched_block_shows_although_it_ranks_last)
{
    g_autoptr(Script) script = script_new(0);
    for (char name[] = "a"; name[0] <= 'z'; name[0]++)
        script_allocate(script, 1, name, 100);
    script_absent(script, script_allocate(script, 1, "untouched", 500 * MIB), 500 * MIB);
    script_map(script, 1, "pool", (TraceMapping){1, 90 * MIB, .resident_bytes = 60 * MIB});
    script_ledger(
        script, 1,
        (TraceLedger){.rss_bytes = 64 * MIB, .heap_live_bytes = 2600, .mapped_bytes = 60 * MIB});
    Recording *recording = script_read(script, NULL);

    g_autoptr(Selection) selection = selection_new(recording, &FILTER_ALL, NULL);
    g_autofree char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report_memory(selection, &(ReportOptions){.row_count = 2}, out);
    fclose(out);
    assert_contains(text, " 0  500.00MiB  heap    untouched (demo.c:7)\n  (25 more");

    assert_says(report_summary, recording, "much more than the live heap");
    assert_says(report_summary, recording, "60.00MiB was mapped by pool");
    assert_says(report_summary, recording, "not resident: 0 of 500.00MiB, from untouched");
}

TEST(pauses_are_clipped_to_the_range)
{
    g_autoptr(Script) script = script_new(0);
    script_mark(script, MARK_PAUSE, 100);
    script_mark(script, MARK_TEXT, 110);
    script_mark(script, MARK_PAUSE, 100); /* as a new segment repeats it */
    script_mark(script, MARK_RESUME, 130);
    script_mark(script, MARK_PAUSE, 200);
    script->now_ns = 206;
    script_ledger(script, 1, (TraceLedger){.rss_bytes = 1});
    Recording *recording = script_read(script, NULL);

    assert_int_equal(pauses_total_ns(recording, 0, 100), 0);
    assert_int_equal(pauses_total_ns(recording, 120, 203), 13);
    assert_int_equal(pauses_total_ns(recording, 130, 200), 0);
    static const Report REPORTS[] = {report_summary, report_waits, report_leaks, report_memory};
    for (size_t i = 0; i < G_N_ELEMENTS(REPORTS); i++)
        assert_says(REPORTS[i], recording, "paused for 37ns");
    assert_says(report_memory, recording, "allocated during a pause");

    json_auto_t *root = script_json(report_info, recording);
    assert_int_equal(json_array_size(json_object_get(root, "marks")), 4);
    assert_json(json_array_get(json_object_get(root, "marks"), 2),
                "{'kind':'resume','text':'','time_ns':130}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_is_what_the_rows_leave),
        cmocka_unit_test(rows_that_were_not_measured_are_null_and_go_to_other),
        cmocka_unit_test(each_point_of_the_series_takes_the_first_ledger_of_its_interval),
        cmocka_unit_test(a_ledger_belongs_to_the_tick_that_called_for_it),
        cmocka_unit_test(a_ledger_that_rss_has_left_behind_says_so),
        cmocka_unit_test(the_chart_repeats_a_ledger_until_rss_moves),
        cmocka_unit_test(the_chart_keeps_a_spike_and_fits_the_screen),
        cmocka_unit_test(only_pins_beyond_chance_are_named),
        cmocka_unit_test(pins_claim_no_more_than_is_free),
        cmocka_unit_test(an_untouched_block_shows_although_it_ranks_last),
        cmocka_unit_test(pauses_are_clipped_to_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
