#include "zone_script.h"

#include "report/zones.h"

#include <math.h>

static Script *zone_script_new(void)
{
    Script *script = script_new(0);
    script_declare_zones(script);
    return script;
}

static void assert_figure(const json_t *report, size_t row, const char *key, int64_t expected)
{
    const json_t *value =
        json_object_get(json_array_get(json_object_get(report, "zones"), row), key);
    assert_true(json_is_integer(value));
    assert_int_equal(json_integer_value(value), expected);
}

TEST(open_zones_end_with_their_program_their_thread_or_the_trace)
{
    g_autoptr(Script) script = zone_script_new();
    script_write(script, TRACE_THREAD, .thread = {{2}, {1}, 0, 102});
    script_zone(script, 2, 0, 10, "thread");
    script_write(script, TRACE_THREAD_END, .thread_end = {{2}, 20});
    script_zone(script, 1, 0, 50, "program");
    script->now_ns = 99;
    script_exec(script, 1);
    script_exec(script, 1);
    script_zone(script, 1, 0, 200, "trace");
    script_write(script, TRACE_END, .end = {.time_ns = 1000});

    Recording *recording = script_read(script, NULL);
    assert_folded(recording, MEASURE_ZONE_TIME, FILTER_ALL, "program 50\nthread 10\ntrace 800\n");
    json_auto_t *report = script_json(report_zones, recording);
    for (size_t row = 0; row < 3; row++)
        assert_figure(report, row, "unfinished", 1);
}

TEST(an_end_without_a_beginning_is_counted_and_harms_nothing)
{
    g_autoptr(Script) script = zone_script_new();
    script_zone(script, 1, 0, 10, NULL);
    script_zone(script, 1, 0, 20, "outer");
    script_zone(script, 1, 0, 30, "inner");
    script_zone(script, 1, 0, 45, NULL);
    script_zone(script, 1, 0, 60, NULL);
    Recording *recording = script_read(script, NULL);
    assert_folded(recording, MEASURE_ZONE_TIME, FILTER_ALL, "outer 25\nouter;inner 15\n");
    g_autofree char *text = script_report(report_zones, recording, false);
    assert_contains(text, "belong to no open zone");
}

TEST(a_pause_is_neither_cpu_nor_waiting_and_what_was_not_recorded_is_null)
{
    g_autoptr(Script) script = zone_script_new();
    script_zone(script, 1, 0, 100, "long");
    script_wait(script, 1, 90, 130);
    script_mark(script, MARK_PAUSE, 200);
    script_mark(script, MARK_RESUME, 700);
    script_zone(script, 1, 0, 800, NULL);
    json_auto_t *exact = script_json(report_zones, script_read(script, NULL));
    assert_figure(exact, 0, "cpu_ns", 170);
    assert_figure(exact, 0, "wait_ns", 30);

    script->settings.wait_source = WAIT_SOURCE_NONE;
    script->settings.cpu_source = CPU_SOURCE_NONE;
    script_write(script, TRACE_SETTINGS, .settings = script->settings);
    json_auto_t *blind = script_json(report_zones, script_read(script, NULL));
    const json_t *row = json_array_get(json_object_get(blind, "zones"), 0);
    assert_true(json_is_null(json_object_get(row, "cpu_ns")));
    assert_true(json_is_null(json_object_get(row, "wait_ns")));
}

TEST(endless_nesting_is_cut_in_stacks_and_loses_no_time)
{
    g_autoptr(Script) script = zone_script_new();
    for (int64_t time_ns = 10; time_ns <= 50010; time_ns++)
        script_zone(script, 1, 0, time_ns, "again");
    g_autoptr(Profile) profile =
        script_profile(script_read(script, NULL), MEASURE_ZONE_TIME, FILTER_ALL);
    assert_int_equal(profile_total(profile).value, 50000);
    assert_int_equal(profile->samples.count, 1024);
}

static void plot(Script *script, int64_t time_ns, double value)
{
    TracePlot point = {{1}, time_ns, .name = trace_intern_string(&script->tables, "queue")};
    memcpy(&point.bits, &value, sizeof value);
    script_write(script, TRACE_PLOT, .plot = point);
}

TEST(frames_stay_within_their_process_and_plots_take_only_numbers)
{
    g_autoptr(Script) script = zone_script_new();
    script_fork(script, 1, 2);
    script_write(script, TRACE_FRAME_MARK, .frame_mark = {{1}, 140, {0}});
    script_write(script, TRACE_FRAME_MARK, .frame_mark = {{1}, 100, {0}});
    script_write(script, TRACE_FRAME_MARK, .frame_mark = {{2}, 120, {0}});
    plot(script, 30, 3);
    plot(script, 10, -1);
    plot(script, 20, 10);
    plot(script, 40, NAN);
    json_auto_t *report = script_json(report_zones, script_read(script, NULL));
    assert_json(json_object_get(report, "frames"),
                "[{'count':1,'max_ns':40,'median_ns':40,'min_ns':40,'name':'','p99_ns':40,"
                "'slowest':[{'duration_ns':40,'pid':101,'start_ns':100,'thread':'','tid':101}]}]");
    assert_json(json_object_get(report, "plots"),
                "[{'count':3,'last':3.0,'max':10.0,'mean':4.0,'min':-1.0,'name':'queue'}]");
}

static int64_t labelled(Recording *recording, Measure measure, const char *key, const char *value)
{
    g_autoptr(Profile) profile = script_profile(recording, measure, FILTER_ALL);
    int64_t sum = 0;
    vec_each (sample, &profile->samples) {
        for (uint32_t i = 0; i < sample->labels.count; i++) {
            const Label *label = &profile->labels.items[sample->labels.first + i];
            if (g_str_equal(profile_text(profile, label->key), key) &&
                g_str_equal(profile_text(profile, label->text), value))
                sum += profile_value(profile, sample).value;
        }
    }
    return sum;
}

TEST(labels_reach_samples_until_they_are_replaced_or_an_exec)
{
    g_autoptr(Script) script = zone_script_new();
    script_label(script, 1, 10, "user", "ann");
    script_label(script, 1, 10, "request", "1");
    script->now_ns = 10;
    script_sample(script, 1, "main", 1);
    script_allocate(script, 1, "main", 100);
    script_wait(script, 1, 15, 22);
    script_label(script, 1, 20, "request", "2");
    script->now_ns = 25;
    script_sample(script, 1, "main", 2);
    script_label(script, 1, 30, "request", "");
    script->now_ns = 30;
    script_sample(script, 1, "main", 4);
    script_exec(script, 1);
    script_sample(script, 1, "main", 8);

    Recording *recording = script_read(script, NULL);
    assert_int_equal(labelled(recording, MEASURE_CPU, "user", "ann"), 7);
    assert_int_equal(labelled(recording, MEASURE_CPU, "request", "1"), 1);
    assert_int_equal(labelled(recording, MEASURE_CPU, "request", "2"), 2);
    assert_int_equal(labelled(recording, MEASURE_ALLOC_SPACE, "request", "1"), 100);
    assert_int_equal(labelled(recording, MEASURE_WAIT, "request", "1"), 5);
    assert_int_equal(labelled(recording, MEASURE_WAIT, "request", "2"), 2);
    assert_int_equal(labelled(recording, MEASURE_WAITS, "user", "ann"), 1);
}

TEST(an_unknown_zone_is_an_error_that_lists_the_known)
{
    g_autoptr(Script) script = zone_script_new();
    script_zone(script, 1, 0, 10, "parse");
    g_autoptr(GError) error = NULL;
    Filter filter = {.to_ns = TIME_NEVER, .zone = "pars"};
    assert_null(selection_new(script_read(script, NULL), &filter, &error));
    assert_contains(error->message, "has 'parse'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(open_zones_end_with_their_program_their_thread_or_the_trace),
        cmocka_unit_test(an_end_without_a_beginning_is_counted_and_harms_nothing),
        cmocka_unit_test(a_pause_is_neither_cpu_nor_waiting_and_what_was_not_recorded_is_null),
        cmocka_unit_test(endless_nesting_is_cut_in_stacks_and_loses_no_time),
        cmocka_unit_test(frames_stay_within_their_process_and_plots_take_only_numbers),
        cmocka_unit_test(labels_reach_samples_until_they_are_replaced_or_an_exec),
        cmocka_unit_test(an_unknown_zone_is_an_error_that_lists_the_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
