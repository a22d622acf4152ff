/* Properties of random runs, in which times are few enough that many events share one. */
#include "script.h"

#include "formats/folded.h"
#include "formats/pprof.h"

enum {
    RUN_COUNT = 12,
    THREAD_COUNT = 4,
    EVENT_COUNT = 300,
    START_NS = 10,
    SPAN_NS = 400,
    END_NS = START_NS + SPAN_NS + 100,
};

static const char *const PATHS[] = {"main;a", "main;a;b", "main;b", "other;a", "[cut];c"};

static const Measure ADDITIVE[] = {MEASURE_SAMPLES,    MEASURE_CPU,  MEASURE_WAITS,
                                   MEASURE_WAIT,       MEASURE_WALL, MEASURE_ALLOC_OBJECTS,
                                   MEASURE_ALLOC_SPACE};

typedef VEC(TraceRecord) Records;

static uint32_t below(GRand *random, uint32_t limit)
{
    return (uint32_t)g_rand_int_range(random, 0, (int32_t)limit);
}

static StackId any_stack(Script *script, GRand *random)
{
    return script_stack(script, PATHS[below(random, G_N_ELEMENTS(PATHS))]);
}

/* Waits may overlap, as those from sampled states do. */
static TraceRecord any_event(Script *script, GRand *random)
{
    ThreadKey thread = {1 + below(random, THREAD_COUNT)};
    int64_t time_ns = START_NS + below(random, SPAN_NS);
    StackId stack = any_stack(script, random);
    uint32_t count = below(random, 3);
    uint64_t duration_ns = below(random, 60);
    if (g_rand_boolean(random))
        return (TraceRecord){TRACE_CPU_SAMPLE,
                             .cpu_sample = {thread, time_ns, stack, count, duration_ns}};

    TraceWait wait = {thread, time_ns, duration_ns, .count = count, .stack = stack};
    wait.evidence = below(random, EVIDENCE_ESTIMATED + 1);
    wait.cause = below(random, WAIT_CAUSE_COUNT);
    wait.object = trace_intern_string(&script->tables, g_rand_boolean(random) ? "x" : "y");
    if (wait.cause == WAIT_MUTEX) {
        wait.holder_tid = 101 + below(random, THREAD_COUNT);
        wait.held_at_ns = (uint64_t)time_ns;
    }
    return (TraceRecord){TRACE_WAIT, .wait = wait};
}

static Records any_events(Script *script, GRand *random)
{
    Records records = {0};
    for (int i = 0; i < EVENT_COUNT; i++) {
        TraceRecord record = any_event(script, random);
        vec_push(&records, record);
        if (record.kind == TRACE_WAIT && !below(random, 8)) {
            record.kind = TRACE_WAIT_OPEN;
            record.wait.duration_ns = 0;
            vec_push(&records, record);
        }
    }
    TraceWait endless = {{2}, START_NS + SPAN_NS, .count = 1, .stack = any_stack(script, random)};
    vec_push(&records, (TraceRecord){TRACE_WAIT_OPEN, .wait = endless});
    return records;
}

/* `seed` decides what happens, and `arrival_seed` the order and the chunks in which it is told. */
static Script *any_run(uint32_t seed, uint32_t arrival_seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GRand) arrival = g_rand_new_with_seed(arrival_seed);
    Script *script = script_new(64);
    for (uint32_t thread = 2; thread <= THREAD_COUNT; thread++)
        script_write(script, TRACE_THREAD, .thread = {{thread}, {1}, 0, 100 + thread});
    while (script->now_ns < SPAN_NS) {
        script->now_ns += below(random, 9);
        const char *path = PATHS[below(random, G_N_ELEMENTS(PATHS))];
        script_allocate(script, 1, path, 1 + below(random, 200));
        script_ledger(script, 1, (TraceLedger){.rss_bytes = below(random, 1000)});
    }

    Records records = any_events(script, random);
    uint32_t chunk_records = 1 + below(arrival, 100);
    while (records.count) {
        TraceRecord *next = &records.items[below(arrival, (uint32_t)records.count)];
        trace_write(script->tables.writer, next);
        *next = records.items[--records.count];
        if (!below(arrival, chunk_records))
            assert_true(trace_writer_flush(script->tables.writer, NULL));
    }
    vec_clear(&records);
    script_write(script, TRACE_END, .end = {.time_ns = END_NS});
    return script;
}

static void assert_ranges_add_up(Recording *recording, Measure measure, const char *thread,
                                 GRand *random)
{
    Filter filter = {.to_ns = TIME_NEVER, .thread = thread};
    int64_t whole = script_total(recording, measure, filter).value;
    int64_t sum = 0;
    for (; filter.from_ns <= END_NS; filter.from_ns = filter.to_ns) {
        filter.to_ns = filter.from_ns + below(random, 80);
        int64_t part = script_total(recording, measure, filter).value;
        assert_true(part >= 0 && part <= whole);
        sum += part;
    }
    assert_int_equal(sum, whole);
    assert_true(whole > 0 || thread);
}

TEST(adjacent_ranges_add_up_to_the_whole)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (uint32_t seed = 0; seed < RUN_COUNT; seed++) {
        g_autoptr(Script) script = any_run(seed, seed);
        Recording *recording = script_read(script, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(ADDITIVE); i++) {
            assert_ranges_add_up(recording, ADDITIVE[i], NULL, random);
            assert_ranges_add_up(recording, ADDITIVE[i], "102", random);
        }
        assert_int_equal(script_total(recording, MEASURE_WALL, FILTER_ALL).value,
                         script_total(recording, MEASURE_CPU, FILTER_ALL).value +
                             script_total(recording, MEASURE_WAIT, FILTER_ALL).value);
    }
}

static void write_reports(Recording *recording, Filter filter, FILE *out)
{
    g_autoptr(Selection) selection = selection_new(recording, &filter, NULL);
    ReportOptions text = {.arguments = ""}, json = {.json = true, .arguments = ""};
    report_info(selection, &json, out);
    report_summary(selection, &text, out);
    report_summary(selection, &json, out);
    report_waits(selection, &text, out);
    report_waits(selection, &json, out);
    report_allocs(selection, &json, out);
    report_leaks(selection, &json, out);
    report_memory(selection, &json, out);
    for (Measure measure = 0; measure <= MEASURE_RESIDENT_SPACE; measure++) {
        g_autoptr(Profile) profile = profile_select(selection, measure, NULL);
        report_top(profile, &json, out);
        folded_write(profile, &(NodeRules){0}, out);
        pprof_write(profile, out);
    }
}

static GBytes *all_reports(uint32_t seed, uint32_t arrival_seed)
{
    g_autoptr(Script) script = any_run(seed, arrival_seed);
    Recording *recording = script_read(script, NULL);
    recording->extent = (TraceExtent){0}; /* info gives the size of the file */
    char *bytes = NULL;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    write_reports(recording, FILTER_ALL, out);
    write_reports(recording, RANGE(150, 250), out);
    fclose(out);
    return g_bytes_new_take(bytes, size);
}

TEST(arrival_and_chunking_change_no_report)
{
    for (uint32_t seed = 0; seed < RUN_COUNT; seed++) {
        g_autoptr(GBytes) one = all_reports(seed, seed);
        g_autoptr(GBytes) other = all_reports(seed, seed + RUN_COUNT);
        if (!g_bytes_equal(one, other))
            fail_msg("the reports differ for the seed %u", seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(adjacent_ranges_add_up_to_the_whole),
        cmocka_unit_test(arrival_and_chunking_change_no_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
