#include "script.h"

TEST(measures_follow_the_range)
{
    g_autoptr(Script) script = script_new(0);
    script_allocate(script, 1, "main;kept", 100);
    uint64_t big = script_allocate(script, 1, "main;big", 5000);
    int64_t big_ns = script->now_ns;
    script_release(script, 1, big);
    int64_t freed_ns = script->now_ns;
    script_allocate(script, 1, "main;late", 20);
    script_allocate(script, 1, "", 3);
    script_exit(script, 1);
    Recording *recording = script_read(script, NULL);

    assert_folded(recording, MEASURE_ALLOC_SPACE, FILTER_ALL,
                  "[lost] 3\nmain;big 5000\nmain;kept 100\nmain;late 20\n");
    assert_folded(recording, MEASURE_ALLOC_OBJECTS, RANGE(big_ns, big_ns + 1), "main;big 1\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, FILTER_ALL,
                  "[lost] 3\nmain;kept 100\nmain;late 20\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, RANGE(0, big_ns), "main;kept 100\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, RANGE(big_ns, freed_ns), "main;big 5000\n");
    assert_folded(recording, MEASURE_PEAK_SPACE, FILTER_ALL, "main;big 5000\nmain;kept 100\n");
    assert_folded(recording, MEASURE_PEAK_SPACE, RANGE(freed_ns, TIME_NEVER),
                  "[lost] 3\nmain;late 20\n");
    assert_true(script_total(recording, MEASURE_ALLOC_SPACE, FILTER_ALL).variance == 0);
}

TEST(children_inherit_what_was_live_at_the_fork)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t a = script_allocate(script, 1, "a", 1);
    uint64_t b = script_allocate(script, 1, "b", 2);
    uint64_t c = script_allocate(script, 1, "c", 4);
    script_release(script, 1, script_allocate(script, 1, "gone", 8));
    script_fork(script, 1, 2);
    script_release(script, 1, a);
    script_allocate(script, 1, "parent", 16);
    script_release(script, 2, b);
    script_allocate(script, 2, "child", 32);
    script_fork(script, 2, 3);
    script_release(script, 3, c);
    int64_t all_run_ns = script->now_ns + 1;
    script->now_ns += 10;
    script_exit(script, 3);
    script_exit(script, 2);
    int64_t alone_ns = script->now_ns + 1;
    script->now_ns += 10;
    script_exit(script, 1);
    Recording *recording = script_read(script, NULL);

    assert_folded(recording, MEASURE_ALLOC_SPACE, ONLY(2), "child 32\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, ONLY(2), "a 1\nc 4\nchild 32\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, ONLY(3), "a 1\nchild 32\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, RANGE(0, all_run_ns),
                  "a 2\nb 2\nc 8\nchild 64\nparent 16\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, RANGE(0, alone_ns), "b 2\nc 4\nparent 16\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, FILTER_ALL, "b 2\nc 4\nchild 32\nparent 16\n");
    assert_folded(recording, MEASURE_PEAK_SPACE, FILTER_ALL,
                  "a 2\nb 2\nc 12\nchild 64\nparent 16\n");
    assert_folded(recording, MEASURE_PEAK_SPACE, ONLY(3), "a 1\nc 4\nchild 32\n");
}

TEST(an_exec_ends_the_heap)
{
    g_autoptr(Script) script = script_new(0);
    script_allocate(script, 1, "shell", 1000);
    script_fork(script, 1, 2);
    script_allocate(script, 2, "forked", 10);
    script_exec(script, 2);
    script_allocate(script, 2, "program", 500);
    Recording *recording = script_read(script, NULL);

    assert_folded(recording, MEASURE_ALLOC_SPACE, ONLY(2), "forked 10\nprogram 500\n");
    assert_folded(recording, MEASURE_INUSE_SPACE, ONLY(2), "program 500\n");
    assert_folded(recording, MEASURE_PEAK_SPACE, FILTER_ALL, "forked 10\nshell 2000\n");
}

TEST(a_child_may_report_after_its_parent_has_gone_on)
{
    g_autoptr(Script) script = script_new(0);
    script_allocate(script, 1, "before", 7);
    int64_t fork_ns = ++script->now_ns;
    uint64_t next_serial = script->next_serial[1];
    script_exec(script, 1);
    script_allocate(script, 1, "after", 9);
    script_declare(script, 2, 1, fork_ns);
    script_write(script, TRACE_HEAP_START, .heap_start = {{2}, fork_ns, next_serial, {1}});
    assert_folded(script_read(script, NULL), MEASURE_INUSE_SPACE, ONLY(2), "before 7\n");
}

TEST(forks_do_not_copy_blocks)
{
    g_autoptr(Script) script = script_new(0);
    for (int i = 0; i < 20000; i++)
        script_allocate(script, 1, "table", 10);
    for (uint32_t child = 2; child < 1002; child++) {
        script_fork(script, 1, child);
        script_release(script, child, child);
        script_exit(script, child);
    }
    Recording *recording = script_read(script, NULL);

    size_t block_count = 0;
    vec_each (heap, &recording->heaps)
        block_count += (*heap)->blocks.count;
    assert_int_equal(block_count, 20000);
    assert_folded(recording, MEASURE_PEAK_OBJECTS, FILTER_ALL, "table 40000\n");
    assert_folded(recording, MEASURE_INUSE_OBJECTS, ONLY(500), "table 19999\n");
}

static void checkpoint(Script *script, uint32_t process, int64_t start_ns)
{
    script_declare(script, process, process - 1, start_ns);
    script_write(script, TRACE_HEAP_START,
                 .heap_start = {{process}, script->now_ns, script->next_serial[process], {0}});
}

/* The thread that allocated it has ended. */
static void carry(Script *script, uint32_t process, uint64_t serial, int64_t time_ns,
                  const char *path, uint64_t size_bytes)
{
    StackId stack = script_stack(script, path);
    script_write(script, TRACE_HEAP_CARRIED,
                 .heap_carried = {{process}, serial, time_ns, size_bytes, stack, {77}, 177});
}

TEST(a_later_segment_stands_alone)
{
    g_autoptr(Script) script = script_new(0);
    script->now_ns = 100;
    uint64_t kept = script_allocate(script, 1, "kept", 1);
    script_release(script, 1, script_allocate(script, 1, "gone", 2));
    uint64_t doomed = script_allocate(script, 1, "doomed", 4);
    script_fork(script, 1, 2);
    int64_t fork_ns = script->now_ns++;

    script_segment(script);
    for (uint32_t process = 1; process <= 2; process++) {
        checkpoint(script, process, process == 1 ? 0 : fork_ns);
        carry(script, process, kept, 101, "kept", 1);
        carry(script, process, doomed, 104, "doomed", 4);
    }
    script_allocate(script, 1, "new", 8);
    script_release(script, 1, doomed);
    script_exit(script, 2);
    script_exit(script, 1);

    for (int is_alone = 0; is_alone <= 1; is_alone++) {
        Recording *recording =
            is_alone ? script_read_last_segment(script) : script_read(script, NULL);
        assert_folded(recording, MEASURE_INUSE_SPACE, FILTER_ALL, "kept 1\nnew 8\n");
        assert_folded(recording, MEASURE_INUSE_SPACE, ONLY(2), "doomed 4\nkept 1\n");
        assert_folded(recording, MEASURE_PEAK_SPACE, FILTER_ALL, "doomed 8\nkept 2\nnew 8\n");
        assert_folded(recording, MEASURE_ALLOC_SPACE, FILTER_ALL,
                      is_alone ? "new 8\n" : "doomed 4\ngone 2\nkept 1\nnew 8\n");
    }
}

static void assert_near(Estimate estimate, int64_t truth)
{
    assert_true(estimate_error(estimate) > 0 && estimate_error(estimate) < truth / 10);
    assert_true(llabs(estimate.value - truth) < 4 * estimate_error(estimate));
}

TEST(samples_are_weighted_one_by_one_and_ranges_add_up)
{
    enum {
        INTERVAL = 4096
    };
    static const uint64_t SIZES[] = {16, 16, 16, 3000, 100000};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Script) script = script_new(INTERVAL);
    int64_t true_bytes = 0;
    int64_t true_objects = 0;
    for (; true_objects < 100000; true_objects++) {
        uint64_t size_bytes = SIZES[true_objects % (int64_t)G_N_ELEMENTS(SIZES)];
        true_bytes += (int64_t)size_bytes;
        if (g_rand_double(random) < -expm1(-(double)size_bytes / INTERVAL))
            script_allocate(script, 1, "mixed", size_bytes);
    }
    Recording *recording = script_read(script, NULL);
    assert_near(script_total(recording, MEASURE_ALLOC_SPACE, FILTER_ALL), true_bytes);
    assert_near(script_total(recording, MEASURE_ALLOC_OBJECTS, FILTER_ALL), true_objects);

    for (Measure measure = MEASURE_ALLOC_OBJECTS; measure <= MEASURE_ALLOC_SPACE; measure++) {
        int64_t sum = 0;
        for (int64_t from_ns = 0, to_ns; from_ns <= script->now_ns; from_ns = to_ns) {
            to_ns = from_ns + g_rand_int_range(random, 0, 5000);
            sum += script_total(recording, measure, RANGE(from_ns, to_ns)).value;
        }
        assert_int_equal(sum, script_total(recording, measure, FILTER_ALL).value);
    }
}

TEST(rounding_is_unbiased)
{
    g_autoptr(Script) script = script_new(1000);
    for (int i = 0; i < 20000; i++)
        script_allocate(script, 1, "f", 1000);
    Estimate objects = script_total(script_read(script, NULL), MEASURE_ALLOC_OBJECTS, FILTER_ALL);
    assert_true(fabs((double)objects.value - 20000 / -expm1(-1)) < 300);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measures_follow_the_range),
        cmocka_unit_test(children_inherit_what_was_live_at_the_fork),
        cmocka_unit_test(an_exec_ends_the_heap),
        cmocka_unit_test(a_child_may_report_after_its_parent_has_gone_on),
        cmocka_unit_test(forks_do_not_copy_blocks),
        cmocka_unit_test(a_later_segment_stands_alone),
        cmocka_unit_test(samples_are_weighted_one_by_one_and_ranges_add_up),
        cmocka_unit_test(rounding_is_unbiased),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
