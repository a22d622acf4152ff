/* Recordings that are long enough for digests and indexes, against plain sums of their events. */
#include "zone_script.h"

#include "report/zones.h"

enum {
    ZONE_STEPS = 100000,
    HEAP_STEPS = 600000,
    SAMPLES = 600000,
    WAITS = 30000,
};

static char *zones_text(Recording *recording, Filter filter)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    g_autoptr(Selection) selection = selection_new(recording, &filter, NULL);
    report_zones(selection, &(ReportOptions){.json = true}, out);
    g_autoptr(Profile) profile = script_profile(recording, MEASURE_ZONE_TIME, filter);
    report_top(profile, &(ReportOptions){.json = true}, out);
    fclose(out);
    return text;
}

TEST(digests_of_zones_change_no_figure)
{
    static const char *const SITES[] = {"a@1", "b@2", "a@3"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Script) script = script_new(0);
    script->settings.wait_source = WAIT_SOURCE_SWITCHES;
    script_write(script, TRACE_SETTINGS, .settings = script->settings);
    script_declare_zones(script);
    int64_t time_ns = 10;
    for (int i = 0, depth = 0; i < ZONE_STEPS; i++) {
        bool begins = depth == 0 || (depth < 5 && g_rand_boolean(random));
        depth += begins ? 1 : -1;
        script_zone(script, 1, 0, time_ns, begins ? SITES[g_rand_int_range(random, 0, 3)] : NULL);
        if (i % 7 == 0)
            script_wait(script, 1, time_ns, time_ns + 1);
        time_ns += g_rand_int_range(random, 1, i % 100 ? 300 : 300000);
    }
    Recording *recording = script_read(script, NULL);
    Filter filters[] = {FILTER_ALL,
                        RANGE(time_ns / 7, time_ns - 999),
                        {1, time_ns / 2, .zone = "a"},
                        {1, time_ns, .zone = "b"}};
    char *expected[G_N_ELEMENTS(filters)];
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        expected[i] = zones_text(recording, filters[i]);
    const ZoneTrack *track = recording->zones->tracks.items[0];
    assert_int_equal(track->pages.count, 0);

    TraceRecord watermark = {TRACE_WATERMARK, .watermark_ns = recording->end_ns};
    assert_true(recording_add(recording, &watermark, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_autofree char *text = zones_text(recording, filters[i]);
        assert_string_equal(text, expected[i]);
        free(expected[i]);
    }
    assert_non_null(zone_pages_find(track, ZONES_PER_PAGE, track->zones.count));
}

TEST(a_long_heap_has_its_true_sums_and_peak)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Script) script = script_new(0);
    uint64_t serials[512] = {0};
    int64_t sizes[512] = {0}, level = 0, peak = 0, allocated = 0, from_ns = 0;
    for (int i = 0; i < HEAP_STEPS; i++) {
        int slot = g_rand_int_range(random, 0, 512);
        if (i == 1001) {
            from_ns = script->now_ns += 10;
            script->now_ns += 10;
            peak = level;
            allocated = 0;
        }
        if (sizes[slot]) {
            script_release(script, 1, serials[slot]);
            level -= sizes[slot];
            sizes[slot] = 0;
            continue;
        }
        level += sizes[slot] = g_rand_int_range(random, 1, 1000);
        allocated += sizes[slot];
        peak = MAX(peak, level);
        serials[slot] = script_allocate(script, 1, "main", (uint64_t)sizes[slot]);
    }
    Recording *recording = script_read(script, NULL);
    Filter range = RANGE(from_ns, TIME_NEVER);
    assert_int_equal(script_total(recording, MEASURE_ALLOC_SPACE, range).value, allocated);
    assert_int_equal(script_total(recording, MEASURE_INUSE_SPACE, FILTER_ALL).value, level);
    assert_int_equal(script_total(recording, MEASURE_PEAK_SPACE, FILTER_ALL).value, peak);
}

static void add(Recording *recording, TraceRecord record)
{
    assert_true(recording_add(recording, &record, NULL));
}

TEST(late_events_are_in_the_sums_that_were_asked_for_before)
{
    g_autoptr(Script) script = script_new(0);
    script->settings.wait_source = WAIT_SOURCE_SWITCHES;
    script_write(script, TRACE_SETTINGS, .settings = script->settings);
    Recording *recording = script_read(script, NULL);
    for (int64_t i = 1; i <= SAMPLES; i++)
        add(recording, (TraceRecord){TRACE_CPU_SAMPLE, .cpu_sample = {{1}, 10 * i, {0}, 1, 2}});
    for (int64_t i = 1; i <= WAITS; i++)
        add(recording, (TraceRecord){TRACE_WAIT, .wait = {{1}, 10 * i, 3, .count = 1}});
    assert_int_equal(script_total(recording, MEASURE_CPU, FILTER_ALL).value, 2 * SAMPLES);
    assert_int_equal(script_total(recording, MEASURE_WAIT, FILTER_ALL).value, 3 * WAITS);
    assert_int_equal(script_total(recording, MEASURE_CPU, RANGE(20, 21)).value, 2);

    add(recording, (TraceRecord){TRACE_CPU_SAMPLE, .cpu_sample = {{1}, 15, {0}, 1, 7}});
    add(recording, (TraceRecord){TRACE_WAIT, .wait = {{1}, 15, 1, .count = 1}});
    /* It takes the place of the one that was summed last. */
    assert_int_equal(script_total(recording, MEASURE_CPU, RANGE(11, 20)).value, 7);
    assert_int_equal(script_total(recording, MEASURE_CPU, FILTER_ALL).value, 2 * SAMPLES + 7);
    assert_int_equal(script_total(recording, MEASURE_WAIT, FILTER_ALL).value, 3 * WAITS + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digests_of_zones_change_no_figure),
        cmocka_unit_test(a_long_heap_has_its_true_sums_and_peak),
        cmocka_unit_test(late_events_are_in_the_sums_that_were_asked_for_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
