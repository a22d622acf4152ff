/* The measure resident_space, and the readings that it is replayed from. */
#include "script.h"

#define AFRESH ((TraceLedger){.starts_afresh = true})
#define ONGOING ((TraceLedger){0})

static void assert_resident(Recording *recording, Filter filter, const char *expected)
{
    assert_folded(recording, MEASURE_RESIDENT_SPACE, filter, expected);
}

static void assert_refused(Recording *recording, Filter filter, const char *reason)
{
    g_autoptr(Selection) selection = selection_new(recording, &filter, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(profile_select(selection, MEASURE_RESIDENT_SPACE, &error));
    assert_contains(error->message, reason);
}

static void map(Script *script, const char *path, uint64_t serial, uint64_t size_bytes,
                uint64_t resident_bytes)
{
    script_map(script, 1, path,
               (TraceMapping){serial, size_bytes, resident_bytes,
                              .mapped_ns = (uint64_t)++script->now_ns});
}

TEST(each_reading_builds_on_the_one_before)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t sparse = script_allocate(script, 1, "sparse", 1000);
    uint64_t brief = script_allocate(script, 1, "brief", 20);
    script_absent(script, sparse, 900);
    map(script, "pool", 1, 8000, 3000);
    map(script, "gone", 2, 500, 500);
    script_ledger(script, 1, AFRESH);
    int64_t first_ns = script->now_ns;

    script_release(script, 1, brief);
    script_allocate(script, 1, "late", 7);
    map(script, "gone", 2, 0, 0);
    script_ledger(script, 1, ONGOING);
    int64_t second_ns = script->now_ns;

    script_absent(script, sparse, 0);
    map(script, "pool", 1, 4000, 4000);
    script_ledger(script, 1, ONGOING);
    script_allocate(script, 1, "unread", 1);

    Recording *recording = script_read(script, NULL);
    assert_refused(recording, RANGE(0, first_ns), "no memory reading");
    assert_resident(recording, RANGE(0, second_ns), "brief 20\ngone 500\npool 3000\nsparse 100\n");
    assert_resident(recording, RANGE(0, second_ns + 1), "late 7\npool 3000\nsparse 100\n");
    assert_resident(recording, RANGE(first_ns, second_ns + 1), "late 7\n");
    assert_resident(recording, FILTER_ALL, "late 7\npool 4000\nsparse 1000\n");
}

TEST(a_fresh_start_forgets_and_a_cut_reading_is_ignored)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t block = script_allocate(script, 1, "block", 1000);
    script_absent(script, block, 900);
    map(script, "old", 1, 10, 10);
    script_ledger(script, 1, AFRESH);
    script_ledger(script, 1, AFRESH);
    script_absent(script, block, 1);
    map(script, "cut", 2, 10, 10);
    assert_resident(script_read(script, NULL), FILTER_ALL, "block 1000\n");
}

TEST(the_resident_part_of_a_sample_is_weighted)
{
    g_autoptr(Script) script = script_new(MIB);
    script_absent(script, script_allocate(script, 1, "a", MIB), 3 * MIB / 4);
    script_absent(script, script_allocate(script, 1, "b", 64), 4096);
    script_ledger(script, 1, AFRESH);

    Estimate total = script_total(script_read(script, NULL), MEASURE_RESIDENT_SPACE, FILTER_ALL);
    double p = 1 - exp(-1);
    double expected = 0.25 * MIB / p;
    assert_in_range(total.value, expected - 1, expected + 1);
    assert_in_range(estimate_error(total), expected * sqrt(1 - p) - 1, expected * sqrt(1 - p) + 1);
}

TEST(a_child_counts_what_it_inherited_as_for_blocks_in_use)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t shared = script_allocate(script, 1, "shared", 100);
    script_fork(script, 1, 2);
    script_allocate(script, 2, "own", 5);
    script_ledger(script, 1, AFRESH);
    script_absent(script, shared, 60);
    script_ledger(script, 2, AFRESH);
    script_exit(script, 2);
    int64_t child_end_ns = script->now_ns;
    script->now_ns += 10;
    script_exit(script, 1);

    Recording *recording = script_read(script, NULL);
    assert_resident(recording, RANGE(0, child_end_ns), "own 5\nshared 140\n");
    assert_resident(recording, RANGE(0, child_end_ns + 1), "shared 100\n");
    assert_resident(recording, FILTER_ALL, "own 5\nshared 100\n");
    assert_resident(recording, ONLY(2), "own 5\nshared 40\n");
}

TEST(a_thread_filter_keeps_what_the_thread_made)
{
    g_autoptr(Script) script = script_new(0);
    script_write(script, TRACE_THREAD, .thread = {{9}, {1}, 0, 109});
    script_allocate(script, 1, "mine", 5);
    script_map(script, 9, "theirs", (TraceMapping){1, 30, .resident_bytes = 20});
    script_ledger(script, 1, AFRESH);

    Recording *recording = script_read(script, NULL);
    assert_resident(recording, (Filter){.to_ns = TIME_NEVER, .thread = "101"}, "mine 5\n");
    assert_resident(recording, (Filter){.to_ns = TIME_NEVER, .thread = "109"}, "theirs 20\n");
}

TEST(a_reading_of_an_earlier_program_does_not_count)
{
    g_autoptr(Script) script = script_new(0);
    script_allocate(script, 1, "shell", 5);
    script_ledger(script, 1, AFRESH);
    int64_t read_ns = script->now_ns;
    script_exec(script, 1);

    Recording *recording = script_read(script, NULL);
    assert_resident(recording, RANGE(0, read_ns + 1), "shell 5\n");
    assert_refused(recording, FILTER_ALL, "needs a detailed memory reading");
}

/* Writes a reading in each of two segments. */
static void span_segments(Script *script, TraceLedger second)
{
    uint64_t block = script_allocate(script, 1, "block", 1000);
    int64_t allocated_ns = script->now_ns;
    script_absent(script, block, 900);
    script_ledger(script, 1, AFRESH);

    script_segment(script);
    script_declare(script, 1, 0, 0);
    script_write(script, TRACE_HEAP_START, .heap_start = {{1}, allocated_ns, block + 1, {0}});
    map(script, "pool", 1, 50, 40);
    StackId stack = script_stack(script, "block");
    script_write(script, TRACE_HEAP_CARRIED,
                 .heap_carried = {{1}, block, allocated_ns, 1000, stack, {1}, 101});
    if (second.starts_afresh)
        script_absent(script, block, 800);
    script_ledger(script, 1, second);
}

TEST(a_segment_that_starts_afresh_stands_alone)
{
    g_autoptr(Script) script = script_new(0);
    span_segments(script, AFRESH);
    assert_resident(script_read(script, NULL), FILTER_ALL, "block 200\npool 40\n");
    assert_resident(script_read_last_segment(script), FILTER_ALL, "block 200\npool 40\n");
}

TEST(changes_to_a_missing_reading_are_not_passed_off_as_the_whole)
{
    g_autoptr(Script) script = script_new(0);
    span_segments(script, ONGOING);
    assert_resident(script_read(script, NULL), FILTER_ALL, "block 100\npool 40\n");
    assert_refused(script_read_last_segment(script), FILTER_ALL, "needs a detailed memory reading");
}

TEST(impossible_readings_are_refused)
{
    const uint64_t huge = UINT64_C(1) << 63;
    const struct {
        TraceRecord record;
        const char *reason;
    } cases[] = {
        {{TRACE_MEMORY, .memory = {{7}, .time_ns = 99}}, "process 7 is not declared"},
        {{TRACE_MEMORY, .memory = {{1}, 99, .file_bytes = huge}}, "impossibly large"},
        {{TRACE_MEMORY, .memory = {.process = {1}}}, "memory readings fall"},
        {{TRACE_TICK, .tick = {99, .stack_bytes = huge}}, "impossibly large"},
        {{TRACE_TICK, .tick = {0}}, "ticks fall"},
        {{TRACE_BLOCK_ABSENT, .block_absent = {1, huge}}, "impossibly large"},
        {{TRACE_MAPPING, .mapping = {1, 1, .resident_bytes = huge}}, "impossibly large"},
        {{TRACE_PIN, .pin = {.error_bytes = huge}}, "impossibly large"},
        {{TRACE_LEDGER, .ledger = {{7}, .time_ns = 99}}, "process 7 is not declared"},
        {{TRACE_LEDGER, .ledger = {{1}, 99, .gc_heap_bytes = huge}}, "impossibly large"},
        {{TRACE_LEDGER, .ledger = {.process = {1}}}, "ledgers fall"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Script) script = script_new(0);
        script_tick(script, TICK_MEMORY, 1);
        script_ledger(script, 1, AFRESH);
        trace_write(script->tables.writer, &cases[i].record);
        g_autoptr(GError) error = NULL;
        assert_null(script_read(script, &error));
        assert_contains(error->message, cases[i].reason);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_reading_builds_on_the_one_before),
        cmocka_unit_test(a_fresh_start_forgets_and_a_cut_reading_is_ignored),
        cmocka_unit_test(the_resident_part_of_a_sample_is_weighted),
        cmocka_unit_test(a_child_counts_what_it_inherited_as_for_blocks_in_use),
        cmocka_unit_test(a_thread_filter_keeps_what_the_thread_made),
        cmocka_unit_test(a_reading_of_an_earlier_program_does_not_count),
        cmocka_unit_test(a_segment_that_starts_afresh_stands_alone),
        cmocka_unit_test(changes_to_a_missing_reading_are_not_passed_off_as_the_whole),
        cmocka_unit_test(impossible_readings_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
