#include "script.h"

#include "model/function_totals.h"

static void assert_noted(const Profile *profile, const char *part, bool expected)
{
    bool found = false;
    vec_each (note, &profile->notes)
        found |= strstr(*note, part) != NULL;
    if (found != expected)
        fail_msg("a note with '%s' is %s", part, found ? "there" : "missing");
}

TEST(late_samples_fall_into_their_range)
{
    g_autoptr(Script) script = script_new(0);
    for (int64_t i = 0; i < 100; i++) {
        script->now_ns = 1000 + i * 37 % 100 * 10;
        script_sample(script, 1, script->now_ns < 1300 ? "main;early" : "main;late", 5);
    }
    Recording *recording = script_read(script, NULL);
    assert_folded(recording, MEASURE_CPU, RANGE(0, 1301), "main;early 150\n");
    assert_folded(recording, MEASURE_SAMPLES, RANGE(1301, TIME_NEVER), "main;late 70\n");
    assert_folded(recording, MEASURE_CPU, RANGE(1301, 1301), "");
}

TEST(threads_are_chosen_by_id_or_name)
{
    g_autoptr(Script) script = script_new(0);
    script_fork(script, 1, 2);
    script_write(script, TRACE_THREAD_NAME, .thread_name = {{2}, "worker-\xff"});
    script_sample(script, 1, "boss", 1);
    script_sample(script, 2, "work", 2);
    Recording *recording = script_read(script, NULL);

    assert_folded(recording, MEASURE_CPU, (Filter){0, TIME_NEVER, 0, .thread = "101"}, "boss 1\n");
    assert_folded(recording, MEASURE_CPU, (Filter){0, TIME_NEVER, 0, .thread = "^work"},
                  "work 2\n");
    assert_null(selection_new(recording, &(Filter){0, TIME_NEVER, 101, .thread = "worker"}, NULL));
    assert_null(selection_new(recording, &(Filter){0, TIME_NEVER, 0, .thread = "("}, NULL));
    assert_null(selection_new(recording, &ONLY(3), NULL));
}

static void name_frame(Script *script, FrameId frame, uint32_t depth, const char *function)
{
    StringId name = trace_intern_string(&script->tables, function);
    script_write(script, TRACE_SYMBOL, .symbol = {frame, depth, name, {0}, {0}, 0, 0, 0});
}

static FrameId sample_frame(Script *script, uint32_t module, uint64_t address)
{
    FrameId frame = trace_intern_frame(&script->tables, (TraceFrame){{module}, address});
    StackId stack = trace_intern_stack(&script->tables, (StackId){0}, frame);
    script_write(script, TRACE_CPU_SAMPLE, .cpu_sample = {{1}, ++script->now_ns, stack, 1, 1});
    return frame;
}

TEST(frames_merge_across_segments_and_take_their_last_names)
{
    g_autoptr(Script) script = script_new(0);
    script_write(script, TRACE_MODULE, .module = {{9}, MODULE_KERNEL, "[kernel]", ""});
    sample_frame(script, 9, 0xffff0000);
    FrameId frame = sample_frame(script, 1, 0x1234);
    assert_folded(script_read(script, NULL), MEASURE_CPU, FILTER_ALL,
                  "[kernel] 1\ndemo+0x1234 1\n");

    name_frame(script, frame, 0, "first");
    name_frame(script, frame, 1, "guess");
    script_segment(script);
    script_declare(script, 1, 0, 0);
    frame = sample_frame(script, 1, 0x1234);
    name_frame(script, frame, 0, "a;b\n");
    name_frame(script, frame, 1, "middle");
    name_frame(script, frame, 2, "outer");
    Recording *recording = script_read(script, NULL);
    assert_folded(recording, MEASURE_CPU, FILTER_ALL, "[kernel] 1\nouter;middle;a:b\\x0a 2\n");
    assert_int_equal(recording->processes.count, 1);
}

TEST(inline_chains_that_take_turns_are_damage)
{
    g_autoptr(Script) script = script_new(0);
    FrameId frames[] = {sample_frame(script, 1, 0x10), sample_frame(script, 1, 0x20)};
    for (uint32_t i = 0; i < 6; i++)
        name_frame(script, frames[i % 2], i / 2, "f");
    g_autoptr(GError) error = NULL;
    assert_null(script_read(script, &error));
    assert_contains(error->message, "an inline chain is out of order");
}

TEST(recursion_counts_once_and_modules_stay_apart)
{
    g_autoptr(Script) script = script_new(0);
    script_sample(script, 1, "main;fib;fib;fib", 10);
    script_sample(script, 1, "main;fib;add", 5);
    script_write(script, TRACE_MODULE, .module = {{9}, MODULE_ELF, "/lib/other.so", ""});
    name_frame(script, sample_frame(script, 9, 0x10), 0, "fib");

    g_autoptr(Profile) profile = script_profile(script_read(script, NULL), MEASURE_CPU, FILTER_ALL);
    g_auto(FunctionTotals) totals = function_totals_new(profile, false);
    g_autoptr(GString) rows = g_string_new(NULL);
    vec_each (total, &totals)
        g_string_append_printf(rows, "%s %d %d, ", total->name, (int)total->flat.value,
                               (int)total->cum.value);
    assert_string_equal(rows->str, "fib 10 15, add 5 5, fib 1 1, main 0 15, ");
}

TEST(notes_reach_the_profiles_that_they_affect)
{
    g_autoptr(Script) script = script_new(0);
    script_sample(script, 1, "main", 3);
    script_sample(script, 1, "[cut];deep", 1);
    for (int i = 0; i < 2; i++) {
        script_write(script, TRACE_WARNING, .warning = {1, SUBJECT_HEAP, "odd allocator"});
        script_write(script, TRACE_LOSS, .loss = {1, LOSS_FREES, 600});
    }
    g_autoptr(Profile) cpu = script_profile(script_read(script, NULL), MEASURE_CPU, FILTER_ALL);
    assert_noted(cpu, "incomplete", true);
    assert_noted(cpu, "25.0% of cpu has a stack that is cut", true);
    assert_noted(cpu, "odd allocator", false);

    script_end(script);
    g_autoptr(Profile) heap =
        script_profile(script_read(script, NULL), MEASURE_PEAK_SPACE, FILTER_ALL);
    assert_int_equal(heap->notes.count, 2);
    assert_noted(heap, "odd allocator", true);
    assert_noted(heap, "1,200 frees were lost", true);
}

static void assert_not_measured(Script *script, Measure measure, Filter filter, const char *reason)
{
    g_autoptr(Selection) selection = selection_new(script_read(script, NULL), &filter, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(profile_select(selection, measure, &error));
    assert_contains(error->message, reason);
}

TEST(what_was_not_measured_is_an_error)
{
    g_autoptr(Script) script = script_new(0);
    script_declare(script, 2, 1, 5);
    script_write(script, TRACE_WARNING, .warning = {5, SUBJECT_HEAP, "it is statically linked"});
    assert_not_measured(script, MEASURE_INUSE_SPACE, ONLY(2), "statically linked");

    script->settings.cpu_source = CPU_SOURCE_NONE;
    script->settings.heap_mode = HEAP_MODE_OFF;
    script_write(script, TRACE_SETTINGS, .settings = script->settings);
    assert_not_measured(script, MEASURE_CPU, FILTER_ALL, "not recorded");
    assert_not_measured(script, MEASURE_ALLOC_SPACE, FILTER_ALL, "--heap=off");
}

TEST(inconsistent_records_are_damage)
{
    static const TraceRecord BAD[] = {
        {TRACE_SEGMENT, .segment = {5, 0}},
        {TRACE_FRAME, .frame = {{99}, 0}},
        {TRACE_STACK, .stack = {{0}, {0}}},
        {TRACE_SYMBOL, .symbol = {.frame = {1}, .depth = 3}},
        {TRACE_PROGRAM, .program = {{99}, 0, 0, ""}},
        {TRACE_THREAD, .thread = {{5}, {99}, 0, 1}},
        {TRACE_CPU_SAMPLE, .cpu_sample = {{99}, 0, {1}, 1, 1}},
        {TRACE_CPU_SAMPLE, .cpu_sample = {{1}, 0, {1}, 1, UINT64_MAX}},
        {TRACE_HEAP_START, .heap_start = {{2}, 50, 0, {99}}},
        {TRACE_HEAP_EVENTS, .heap_event = {{2}, {1}, 50, 1, 8, false}}, /* no heap */
        {TRACE_HEAP_EVENTS, .heap_event = {{1}, {1}, 3, 1, 8, false}},  /* the same time */
        {TRACE_HEAP_EVENTS, .heap_event = {{1}, {1}, 50, 0, 8, false}}, /* the same serial */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autoptr(Script) script = script_new(0);
        script_declare(script, 2, 1, 0);
        script_allocate(script, 1, "main", 8);
        if (BAD[i].kind == TRACE_HEAP_EVENTS)
            trace_write_heap_event(script->tables.writer, &BAD[i].heap_event);
        else
            trace_write(script->tables.writer, &BAD[i]);

        g_autoptr(GError) error = NULL;
        assert_null(script_read(script, &error));
        assert_contains(error->message, "damaged");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(late_samples_fall_into_their_range),
        cmocka_unit_test(threads_are_chosen_by_id_or_name),
        cmocka_unit_test(frames_merge_across_segments_and_take_their_last_names),
        cmocka_unit_test(inline_chains_that_take_turns_are_damage),
        cmocka_unit_test(recursion_counts_once_and_modules_stay_apart),
        cmocka_unit_test(notes_reach_the_profiles_that_they_affect),
        cmocka_unit_test(what_was_not_measured_is_an_error),
        cmocka_unit_test(inconsistent_records_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
