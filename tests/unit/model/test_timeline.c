/* The timeline of a random run that arrives in pieces and out of order, against the reports' sums,
 * against plain loops, and against the timeline of the same trace read afresh. */
#include "zone_script.h"

#include "model/timeline_points.h"
#include "report/timeline.h"

#include <math.h>
#include <unistd.h>

enum {
    THREAD_COUNT = 40, /* the first two are processes, and the rest are threads of the second */
    BUSY_COUNT = 3,
    ROUND_COUNT = 6,
    STEP_COUNT = 2500,
    LATENESS_NS = 9000,
};

typedef struct {
    Script *script;
    GRand *random;
    int64_t now_ns;
    int64_t waited_ns[BUSY_COUNT + 1];
    uint32_t depths[BUSY_COUNT + 1];
    int64_t zone_count;
    int64_t message_count;
    VEC(TraceWait) held; /* waits that are written later */
} Run;

static int32_t below(Run *run, int64_t limit)
{
    return g_rand_int_range(run->random, 0, (int32_t)limit);
}

static int64_t a_while_ago(Run *run)
{
    int64_t lateness_ns = below(run, 20) ? 0 : below(run, LATENESS_NS);
    return MAX(run->now_ns - lateness_ns, 0);
}

static void add_wait(Run *run, uint32_t thread)
{
    /* Now and then it overlaps the last, as no real one does. */
    int64_t gap_ns = below(run, 100) ? below(run, 3) : -5;
    int64_t start_ns = CLAMP(run->waited_ns[thread] + gap_ns, 0, run->now_ns);
    TraceWait wait = {{thread}, start_ns, (uint64_t)(run->now_ns - start_ns), .count = 1};
    wait.stack = script_stack(run->script, "main;rest");
    wait.cause = (uint32_t)below(run, WAIT_CAUSE_COUNT);
    run->waited_ns[thread] = run->now_ns;
    if (below(run, 200)) {
        script_write(run->script, TRACE_WAIT, .wait = wait);
        return;
    }
    vec_push(&run->held, wait);
    wait.duration_ns = 0;
    if (below(run, 2))
        script_write(run->script, TRACE_WAIT_OPEN, .wait = wait);
}

static void add_step(Run *run)
{
    Script *script = run->script;
    uint32_t busy = 1 + (uint32_t)below(run, BUSY_COUNT);
    run->now_ns += below(run, 8);
    TraceCpuSample sample = {
        {1 + (uint32_t)below(run, THREAD_COUNT)}, a_while_ago(run), .count = 1};
    sample.stack = script_stack(script, "main;work");
    sample.cpu_ns = (uint64_t)below(run, 1000);
    script_write(script, TRACE_CPU_SAMPLE, .cpu_sample = sample);
    add_wait(run, busy);

    bool begins = !run->depths[busy] || (run->depths[busy] < 5 && below(run, 2));
    script_zone(script, busy, 0, run->now_ns, begins ? "step" : NULL);
    run->depths[busy] += begins ? 1 : UINT32_MAX;
    run->zone_count += begins;

    double value = below(run, 1000);
    TracePlot plot = {{busy}, a_while_ago(run), .name = trace_intern_string(&script->tables, "n")};
    memcpy(&plot.bits, &value, sizeof value);
    script_write(script, TRACE_PLOT, .plot = plot);
    script_write(script, TRACE_FRAME_MARK, .frame_mark = {{busy}, .time_ns = a_while_ago(run)});
    script_write(script, TRACE_MESSAGE,
                 .message = {{busy}, a_while_ago(run), (uint32_t)below(run, 4), .text = "hello"});
    run->message_count++;
}

static void add_round(Run *run)
{
    vec_each (wait, &run->held)
        script_write(run->script, TRACE_WAIT, .wait = *wait);
    vec_clear(&run->held);
    for (int i = 0; i < STEP_COUNT; i++)
        add_step(run);
}

static json_t *timeline(Recording *recording, Filter range, ReportOptions options)
{
    g_autoptr(Selection) selection = selection_new(recording, &range, NULL);
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    report_timeline(selection, &options, out);
    fclose(out);
    json_t *root = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(root);
    free(text);
    return root;
}

static int64_t integer(const json_t *object, const char *key)
{
    assert_true(json_is_integer(json_object_get(object, key)));
    return json_integer_value(json_object_get(object, key));
}

static int64_t packed_value(const json_t *packed, int64_t column)
{
    int64_t value = 0;
    for (size_t i = 0; column >= 0; i++) {
        assert_true(i < json_array_size(packed));
        int64_t entry = json_integer_value(json_array_get(packed, i));
        value = entry < 0 ? value : entry;
        column -= entry < 0 ? -entry : 1;
    }
    return value;
}

/* The whole range, and one of its columns. */
static void check_sums(Recording *recording, const json_t *root, const json_t *track,
                       int64_t column)
{
    Filter all = RANGE(integer(root, "from_ns"), integer(root, "to_ns"));
    const json_t *tid = json_object_get(track, "tid");
    g_autofree char *thread = tid ? g_strdup_printf("%lld", json_integer_value(tid)) : NULL;
    all.thread = thread;
    all.pid = json_integer_value(json_object_get(track, "pid"));
    Filter one = all;
    one.from_ns += column * integer(root, "column_ns");
    one.to_ns = MIN(all.to_ns, one.from_ns + integer(root, "column_ns"));

    assert_int_equal(integer(track, "cpu_ns"), script_total(recording, MEASURE_CPU, all).value);
    assert_int_equal(packed_value(json_object_get(track, "cpu"), column),
                     script_total(recording, MEASURE_CPU, one).value);
    if (!tid)
        return;
    int64_t column_ns = 0;
    const char *cause;
    json_t *packed;
    json_object_foreach (json_object_get(track, "waits"), cause, packed) {
        column_ns += packed_value(packed, column);
    }
    assert_int_equal(integer(track, "wait_ns"), script_total(recording, MEASURE_WAIT, all).value);
    assert_int_equal(column_ns, script_total(recording, MEASURE_WAIT, one).value);
}

static int64_t count_items(const json_t *items)
{
    int64_t count = 0;
    for (size_t i = 0; i < json_array_size(items); i++)
        count += json_integer_value(json_array_get(json_array_get(items, i), 2));
    return count;
}

static void check_counts(const Run *run, const json_t *root)
{
    int64_t zones = 0, values = 0, messages = 0, frames = 0;
    const json_t *tracks = json_object_get(root, "tracks");
    for (size_t i = 0; i < json_array_size(tracks); i++) {
        const json_t *track = json_array_get(tracks, i);
        const json_t *levels = json_object_get(track, "zones");
        for (size_t depth = 0; depth < json_array_size(levels); depth++) {
            zones += count_items(json_array_get(levels, depth));
            assert_true((int64_t)json_array_size(json_array_get(levels, depth)) <=
                        integer(root, "column_count"));
        }
        values += count_items(json_object_get(track, "values"));
        messages += count_items(json_object_get(track, "events"));
        frames += count_items(json_object_get(track, "spans"));
    }
    assert_int_equal(zones, run->zone_count);
    assert_int_equal(messages, run->message_count);
    assert_int_equal(values, run->message_count);
    assert_int_equal(frames, run->message_count - 2); /* each process's first mark ends none */
}

static void check_round(Run *run, Recording *grown, Recording *fresh)
{
    for (int i = 0; i < 3; i++) {
        int64_t from_ns = i ? below(run, run->now_ns) : 0;
        Filter range =
            i ? RANGE(from_ns, from_ns + 1 + below(run, i == 1 ? 30000 : 90)) : FILTER_ALL;
        ReportOptions options = {.width_px = 10 + below(run, 200)};
        json_t *root = timeline(grown, range, options);
        json_t *expected = timeline(fresh, range, options);
        assert_true(json_equal(root, expected));
        if (!i)
            check_counts(run, root);

        const json_t *tracks = json_object_get(root, "tracks");
        for (size_t k = 0; k < json_array_size(tracks); k++) {
            const json_t *track = json_array_get(tracks, k);
            if (json_object_get(track, "cpu") &&
                json_integer_value(json_object_get(track, "tid")) <= 100 + BUSY_COUNT + 1)
                check_sums(fresh, root, track, below(run, integer(root, "column_count")));
        }
        json_decref(root);
        json_decref(expected);
    }
}

TEST(a_growing_timeline_agrees_with_the_reports)
{
    g_autoptr(Script) script = script_new(0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Run run = {script, .random = random, .now_ns = LATENESS_NS + 10}; /* nothing before the exec */
    script_declare_zones(script);
    script_declare(script, 2, 1, 0);
    for (uint32_t i = 3; i <= THREAD_COUNT; i++)
        script_write(script, TRACE_THREAD, .thread = {{i}, {2}, 0, 100 + i});

    g_autoptr(Recording) grown = recording_new();
    g_autoptr(TraceReader) reader = trace_reader_new(recording_add, grown);
    size_t fed_bytes = 0;
    for (int round = 0; round < ROUND_COUNT; round++) {
        add_round(&run);
        Recording *fresh = script_read(script, NULL);
        size_t size = trace_writer_size(script->tables.writer) - fed_bytes;
        g_autofree uint8_t *bytes = g_malloc(size);
        assert_int_equal(pread(script->fd, bytes, size, (off_t)fed_bytes), size);
        assert_true(trace_reader_feed(reader, bytes, size, NULL));
        fed_bytes += size;
        check_round(&run, grown, fresh);
    }
    vec_clear(&run.held);
}

TEST(extremes_are_those_of_a_plain_loop)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    Points points = {0};
    for (int64_t width = 1; width < 40; width += 3) {
        points_rewind(&points, (int64_t)points.list.count * 3 / 4);
        for (int i = 0; i < 5000; i++)
            points_add(&points, (int64_t)points.list.count, g_rand_double(random));
        Grid columns = grid_new(width, (int64_t)points.list.count, width);
        PointGroups groups = points_by_column(&points, &columns);
        assert_int_equal(groups.count, columns.count + 1);
        vec_each (group, &groups) {
            Extremes expected = {INFINITY, -INFINITY};
            for (size_t i = group->first; i < group->end; i++) {
                expected.min = MIN(expected.min, points.list.items[i].value);
                expected.max = MAX(expected.max, points.list.items[i].value);
            }
            assert_true(expected.min == group->extremes.min && expected.max == group->extremes.max);
        }
        vec_clear(&groups);
    }
    points_clear(&points);
}

static void assert_pids(Recording *recording, ReportOptions options, const char *expected)
{
    json_t *root = timeline(recording, FILTER_ALL, options);
    g_autoptr(GString) text = g_string_new(NULL);
    const json_t *tracks = json_object_get(root, "tracks");
    for (size_t i = 0; i < json_array_size(tracks); i++) {
        const json_t *track = json_array_get(tracks, i);
        g_string_append_printf(text, "%s %lld;", json_string_value(json_object_get(track, "kind")),
                               json_integer_value(json_object_get(track, "pid")));
    }
    assert_string_equal(text->str, expected);
    json_decref(root);
}

TEST(many_processes_are_ordered_folded_and_paged)
{
    g_autoptr(Script) script = script_new(0);
    for (uint32_t i = 2; i <= 1000; i++) {
        script_declare(script, i, 1, 0);
        script_sample(script, i, "main", i);
    }
    Recording *recording = script_read(script, NULL);
    ReportOptions options = {.width_px = 100, .lane_count = 5};
    assert_pids(recording, options, "total 0;process 1100;thread 1100;process 1099;");
    options.unfold = "-p999,p998,nonsense";
    assert_pids(recording, options, "total 0;process 1100;process 1099;thread 1099;");
    options.first_lane = 1001;
    assert_pids(recording, options, "process 102;process 101;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_growing_timeline_agrees_with_the_reports),
        cmocka_unit_test(extremes_are_those_of_a_plain_loop),
        cmocka_unit_test(many_processes_are_ordered_folded_and_paged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
