#include "troupe.h"

#include "channel/stamp.h"
#include "formats/folded.h"
#include "live/follower.h"

#include <unistd.h>

typedef struct {
    Script *script;
    RunningSums *sums;
    TraceReader *reader;
} Run;

static Run run_new(uint64_t interval_bytes)
{
    Run run = {.script = script_new(interval_bytes), .sums = running_sums_new()};
    run.reader = trace_reader_new(running_sums_add, run.sums);
    return run;
}

static void run_clear(Run *run)
{
    trace_reader_free(run->reader);
    running_sums_free(run->sums);
    script_free(run->script);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

static void feed(Run *run, int64_t watermark_ns)
{
    Script *script = run->script;
    script_write(script, TRACE_WATERMARK, .watermark_ns = MAX(watermark_ns, 0));
    feed_reader(run->reader, script);
}

static Profile *collect(Run *run, Window *window)
{
    Profile *profile = running_sums_profile(run->sums, window, NULL);
    assert_non_null(profile);
    running_sums_close(run->sums, window);
    return profile;
}

static char *folded(const Profile *profile)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    folded_write(profile, &(NodeRules){0}, out);
    fclose(out);
    return text;
}

enum {
    LATENESS_NS = 40
};

typedef struct {
    Window *window; /* NULL once it is collected */
    Measure measure;
    Filter range;
    Profile *profile;
} Question;

static Question ask(Run *run, GRand *random)
{
    static const Measure MEASURES[] = {
        MEASURE_CPU,         MEASURE_SAMPLES,       MEASURE_WAIT,        MEASURE_WAITS,
        MEASURE_ALLOC_SPACE, MEASURE_ALLOC_OBJECTS, MEASURE_INUSE_SPACE, MEASURE_INUSE_OBJECTS};
    Measure measure = MEASURES[g_rand_int_range(random, 0, G_N_ELEMENTS(MEASURES))];
    int64_t time_ns = run->script->now_ns + g_rand_int_range(random, 1, 30);
    bool is_range = measure_info(measure)->subject == SUBJECT_CPU || g_rand_boolean(random);
    int64_t duration_ns = is_range ? g_rand_int_range(random, 1, 300) : 0;
    Window *window = running_sums_open(run->sums, measure, time_ns, duration_ns, NULL);
    return (Question){window, measure, RANGE(window->from_ns, window->to_ns), NULL};
}

static void check(Recording *recording, const Question *question)
{
    Measure measure = question->measure;
    if (measure >= MEASURE_INUSE_OBJECTS && question->range.from_ns) {
        int64_t before = script_total(recording, measure, RANGE(0, question->range.from_ns)).value;
        int64_t after = script_total(recording, measure, RANGE(0, question->range.to_ns)).value;
        assert_int_equal(profile_total(question->profile).value, after - before);
    } else {
        g_autofree char *text = folded(question->profile);
        assert_folded(recording, measure, question->range, text);
    }
}

static void compare_with_model(uint32_t seed)
{
    g_auto(Run) run = run_new(seed % 2 ? 1000 : 0);
    Script *script = run.script;
    g_auto(Troupe) troupe = troupe_new(script, seed);
    Question questions[60] = {0};
    for (size_t round = 0; round < 70; round++) {
        for (int step = 0; step < 40; step++)
            troupe_act(&troupe);
        script->now_ns += round < G_N_ELEMENTS(questions) ? 0 : LATENESS_NS;
        feed(&run, script->now_ns - LATENESS_NS);
        if (round < G_N_ELEMENTS(questions))
            questions[round] = ask(&run, troupe.random);
        for (Question *each = questions; each < questions + G_N_ELEMENTS(questions); each++) {
            if (each->window && running_sums_vitals(run.sums)->watermark_ns >= each->range.to_ns)
                each->profile = collect(&run, g_steal_pointer(&each->window));
        }
    }

    script_end(script);
    Recording *recording = script_read(script, NULL);
    assert_true(recording->segment_count > 3);
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        assert_non_null(questions[i].profile);
        check(recording, &questions[i]);
        profile_free(questions[i].profile);
    }
}

TEST(windows_equal_the_models_through_segments_forks_execs_and_exits)
{
    for (uint32_t seed = 0; seed < 30; seed++)
        compare_with_model(seed);
}

TEST(a_name_finds_a_frame_of_an_earlier_segment)
{
    g_auto(Run) run = run_new(0);
    Script *script = run.script;
    feed(&run, 0);
    Window *window = running_sums_open(run.sums, MEASURE_CPU, 10, 10, NULL);
    TraceFrame frame = {{1}, 0x1234};
    StackId stack = trace_intern_stack(&script->tables, (StackId){0},
                                       trace_intern_frame(&script->tables, frame));
    script_write(script, TRACE_CPU_SAMPLE, .cpu_sample = {{1}, 15, stack, 1, 7});

    script->now_ns = 30;
    script_segment(script);
    TraceSymbol symbol = {.frame = trace_intern_frame(&script->tables, frame)};
    symbol.function = trace_intern_string(&script->tables, "late");
    script_write(script, TRACE_SYMBOL, .symbol = symbol);
    feed(&run, 20);
    g_autoptr(Profile) profile = collect(&run, window);
    g_autofree char *text = folded(profile);
    assert_string_equal(text, "late 7\n");
}

TEST(what_was_told_of_an_open_wait_stays_where_it_is)
{
    g_auto(Run) run = run_new(0);
    Script *script = run.script;
    script_write(script, TRACE_WAIT_OPEN, .wait = {{1}, 10, .count = 1, .cause = WAIT_UNKNOWN});
    feed(&run, 50);
    script_write(script, TRACE_WAIT, .wait = {{1}, 10, 100, .count = 1, .cause = WAIT_MUTEX});
    feed(&run, 200);
    const Vitals *vitals = running_sums_vitals(run.sums);
    assert_int_equal(vitals->wait_ns[WAIT_UNKNOWN], 40);
    assert_int_equal(vitals->wait_ns[WAIT_MUTEX], 60);
    assert_int_equal(vitals->wait_counts[WAIT_UNKNOWN] + vitals->wait_counts[WAIT_MUTEX], 1);
}

TEST(a_trace_that_is_cut_short_gives_what_there_is)
{
    g_auto(Run) run = run_new(0);
    feed(&run, 0);
    Window *window = running_sums_open(run.sums, MEASURE_WAIT, 10, 1000, NULL);
    write_wait(run.script, TRACE_WAIT_OPEN, 1, 5);
    run.script->now_ns = 98;
    script_sample(run.script, 1, "main", 1);
    feed(&run, 20);
    running_sums_finish(run.sums);
    g_autoptr(Profile) profile = collect(&run, window);
    assert_int_equal(profile->duration_ns, 90);
    assert_int_equal(profile_total(profile).value, 90);
}

/* The script began at Unix time 0, which the clock of today says nothing of. */
TEST(a_follower_tells_the_time_by_the_clock_of_the_recordings_start)
{
    g_auto(Run) run = run_new(0);
    feed(&run, 0);
    g_autoptr(TraceFeed) trace = trace_feed_new(dup(run.script->fd));
    trace_feed_end(trace);
    uint64_t start_ns = stamp_clock_ns(CLOCK_MONOTONIC) - NS_PER_SECOND;
    Follower *follower = follower_new(trace, -(int64_t)start_ns, NULL);
    FollowerState told;
    assert_true(follower_state(follower, (Patience){0}, &told, NULL));
    assert_in_range(told.now_ns, NS_PER_SECOND, stamp_clock_ns(CLOCK_MONOTONIC) - start_ns);
    follower_free(follower);
}

/* Each process has a stack, a name and a label of its own, and leaks. */
static void live_and_die(Script *script, uint32_t key)
{
    g_autofree char *name = g_strdup_printf("job%u", key);
    script_declare(script, key, 1, ++script->now_ns);
    script_write(script, TRACE_THREAD_NAME, .thread_name = {{key}, name});
    StringId label = trace_intern_string(&script->tables, name);
    script_write(script, TRACE_LABEL, .label = {{key}, script->now_ns, label, name});
    script_write(script, TRACE_HEAP_START, .heap_start = {{key}, script->now_ns, 1, {0}});
    TraceHeapEvent leak = {{key}, script_stack(script, "main;leak"), ++script->now_ns, 1, 8, false};
    trace_write_heap_event(script->tables.writer, &leak);
    script_sample(script, key, name, 1);
    write_wait(script, TRACE_WAIT_OPEN, key, script->now_ns);
    script_write(script, TRACE_THREAD_END, .thread_end = {{key}, ++script->now_ns});
    script_exit(script, key);
}

TEST(memory_follows_neither_time_nor_the_processes_that_ever_were)
{
    g_auto(Run) run = run_new(0);
    size_t early_bytes = 0;
    uint32_t key = 1;
    for (int segment = 0; segment < 100; segment++) {
        for (int i = 0; i < 300; i++)
            live_and_die(run.script, ++key);
        feed(&run, ++run.script->now_ns);
        script_segment(run.script);
        early_bytes = segment < 10 ? MAX(early_bytes, bytes_in_use()) : early_bytes;
    }
    assert_in_range(bytes_in_use(), 0, early_bytes + 256 * KIB);

    Window *window =
        running_sums_open(run.sums, MEASURE_ALLOC_OBJECTS, run.script->now_ns, 0, NULL);
    g_autoptr(Profile) profile = collect(&run, window);
    assert_int_equal(profile->samples.count, 1);
    assert_int_equal(profile_total(profile).value, key - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_equal_the_models_through_segments_forks_execs_and_exits),
        cmocka_unit_test(a_name_finds_a_frame_of_an_earlier_segment),
        cmocka_unit_test(what_was_told_of_an_open_wait_stays_where_it_is),
        cmocka_unit_test(a_trace_that_is_cut_short_gives_what_there_is),
        cmocka_unit_test(a_follower_tells_the_time_by_the_clock_of_the_recordings_start),
        cmocka_unit_test(memory_follows_neither_time_nor_the_processes_that_ever_were),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
