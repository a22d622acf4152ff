/* Random nestings on threads and on fibers that move between them, against sums that are made
 * nanosecond by nanosecond. */
#include "zone_script.h"

#include "model/zone_totals.h"

enum {
    START_NS = 10,
    SPLIT_NS = 150, /* where the second segment begins */
    END_NS = 400,
    THREADS = 2,
    TRACKS = 5, /* those of the threads, and then three fibers */
    NAMES = 3,
    DEPTH = 6,
    SEEDS = 40,
};

static const char *const NAME_TEXTS[NAMES] = {"a", "b", "c"};
static const char *const SITES[2 * NAMES] = {"a@1", "b@2", "c@3", "a@4", "b@5", "c@6"};

typedef struct {
    int site;
    int64_t start_ns;
    int64_t end_ns;
} Truth;

/* What holds for one nanosecond. */
typedef struct {
    int depths[TRACKS];
    size_t open[TRACKS][DEPTH];
    int running[THREADS]; /* the track of a fiber, or the thread's own */
    bool waits[THREADS];
} Moment;

typedef struct {
    Script *script;
    VEC(Truth) zones;
    Moment moments[END_NS];
} World;

static uint32_t fiber_of(int track)
{
    return track < THREADS ? 0 : (uint32_t)track;
}

static void write_fiber(Script *script, int thread, int track, int64_t time_ns)
{
    script_write(script, TRACE_FIBER,
                 .fiber = {{(uint32_t)thread + 1}, time_ns, fiber_of(track), {0}});
}

static void declare(Script *script)
{
    script_declare_zones(script);
    script_write(script, TRACE_THREAD, .thread = {{2}, {1}, 0, 102});
}

static void split(World *world, const Moment *now)
{
    Script *script = world->script;
    script->now_ns = SPLIT_NS;
    script_segment(script);
    script_declare(script, 1, 0, 0);
    declare(script);
    for (int thread = 0; thread < THREADS; thread++)
        write_fiber(script, thread, now->running[thread], SPLIT_NS);
    for (int track = 0; track < TRACKS; track++) {
        for (int i = 0; i < now->depths[track]; i++) {
            const Truth *zone = &world->zones.items[now->open[track][i]];
            FrameId site = script_site(script, SITES[zone->site]);
            script_write(
                script, TRACE_ZONE_OPEN,
                .zone_event = {{track == 1 ? 2 : 1}, fiber_of(track), zone->start_ns, site});
        }
    }
}

static void act(World *world, Moment *now, int thread, int64_t time_ns, GRand *random)
{
    int track = now->running[thread], *depth = &now->depths[track];
    int choice = g_rand_int_range(random, 0, 10);
    if (choice < 4 && *depth < DEPTH) {
        int site = g_rand_int_range(random, 0, 2 * NAMES);
        now->open[track][(*depth)++] = world->zones.count;
        vec_push(&world->zones, (Truth){site, time_ns, END_NS});
        script_zone(world->script, (uint32_t)thread + 1, fiber_of(track), time_ns, SITES[site]);
    } else if (choice < 8 && *depth) {
        world->zones.items[now->open[track][--*depth]].end_ns = time_ns;
        script_zone(world->script, (uint32_t)thread + 1, fiber_of(track), time_ns, NULL);
    } else if (choice >= 8) {
        int next = g_rand_int_range(random, THREADS - 1, TRACKS);
        now->running[thread] = next < THREADS || next == now->running[1 - thread] ? thread : next;
        write_fiber(world->script, thread, now->running[thread], time_ns);
    }
}

/* A thread waits for a nanosecond, or runs and is sampled. */
static World *world_new(uint32_t seed, WaitSource source)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    World *world = g_new0(World, 1);
    Script *script = world->script = script_new(0);
    script->settings.wait_source = source;
    script_write(script, TRACE_SETTINGS, .settings = script->settings);
    declare(script);
    Moment now = {.running = {0, 1}};
    for (int64_t time_ns = START_NS; time_ns < END_NS; time_ns++) {
        if (time_ns == SPLIT_NS)
            split(world, &now);
        for (int thread = 0; thread < THREADS; thread++) {
            while (!g_rand_int_range(random, 0, 3))
                act(world, &now, thread, time_ns, random);
            uint32_t key = (uint32_t)thread + 1;
            now.waits[thread] = g_rand_boolean(random);
            StackId stack = script_stack(script, "main");
            if (now.waits[thread])
                script_wait(script, key, time_ns, time_ns + 1);
            else
                script_write(script, TRACE_CPU_SAMPLE, .cpu_sample = {{key}, time_ns, stack, 1, 1});
        }
        world->moments[time_ns] = now;
    }
    script_write(script, TRACE_END, .end = {.time_ns = END_NS});
    return world;
}

static void world_free(World *world)
{
    script_free(world->script);
    vec_clear(&world->zones);
    g_free(world);
}

static int name_at(const World *world, const Moment *now, int track, int depth)
{
    return world->zones.items[now->open[track][depth]].site % NAMES;
}

static bool is_inside(const World *world, const Moment *now, int track, int name)
{
    for (int i = 0; i < now->depths[track]; i++) {
        if (name_at(world, now, track, i) == name)
            return true;
    }
    return false;
}

typedef struct {
    int64_t total_ns, self_ns, cpu_ns, wait_ns;
    int64_t thread_cpu_ns, thread_wait_ns; /* in which a thread counts once */
} Sums;

static Sums sum_slowly(const World *world, int name, Filter filter)
{
    Sums sums = {0};
    for (int64_t time_ns = MAX(filter.from_ns, START_NS); time_ns < MIN(filter.to_ns, END_NS);
         time_ns++) {
        const Moment *now = &world->moments[time_ns];
        bool has_thread[THREADS] = {0};
        for (int track = 0; track < TRACKS; track++) {
            if (!is_inside(world, now, track, name))
                continue;
            sums.total_ns++;
            sums.self_ns += name_at(world, now, track, now->depths[track] - 1) == name;
            for (int thread = 0; thread < THREADS; thread++) {
                if (track == thread || track == now->running[thread]) {
                    ++*(now->waits[thread] ? &sums.wait_ns : &sums.cpu_ns);
                    has_thread[thread] = true;
                }
            }
        }
        for (int thread = 0; thread < THREADS; thread++)
            *(now->waits[thread] ? &sums.thread_wait_ns : &sums.thread_cpu_ns) +=
                has_thread[thread];
    }
    return sums;
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int64_t least_covering(const Durations *sorted, size_t percent)
{
    size_t count = 1;
    while (count * 100 < sorted->count * percent)
        count++;
    return sorted->items[count - 1];
}

static void check_durations(const World *world, int name, Filter filter, const ZoneTotals *totals)
{
    Durations sorted = {0};
    vec_each (zone, &world->zones) {
        if (zone->site % NAMES == name && zone->start_ns >= filter.from_ns &&
            zone->start_ns < filter.to_ns)
            vec_push(&sorted, zone->end_ns - zone->start_ns);
    }
    vec_sort(&sorted, compare_times);
    const DurationRanks *ranks = &totals->rows.items[0].ranks;
    assert_int_equal(ranks->count, sorted.count);
    if (sorted.count) {
        assert_int_equal(ranks->median_ns, least_covering(&sorted, 50));
        assert_int_equal(ranks->p99_ns, least_covering(&sorted, 99));
        assert_int_equal(ranks->max_ns, *vec_last(&sorted));
    }
    assert_int_equal(totals->detail.slowest.count, MIN(sorted.count, SLOWEST_LIMIT));
    for (size_t i = 0; i < MIN(sorted.count, SLOWEST_LIMIT); i++)
        assert_int_equal(totals->detail.slowest.items[i].duration_ns,
                         sorted.items[sorted.count - 1 - i]);

    size_t placed_count = 0;
    vec_each (bucket, &totals->detail.histogram) {
        size_t below = vec_partition_point(&sorted, time_ns, *time_ns < bucket->to_ns);
        assert_int_equal(bucket->count, below - placed_count);
        placed_count = below;
    }
    assert_int_equal(placed_count, sorted.count);
    vec_clear(&sorted);
}

/* `asked` is what the recording is asked for, and `meant` the range that it should answer for. */
static void check_range(const World *world, Recording *recording, Filter asked, Filter meant)
{
    int64_t self_ns = 0, count = 0;
    for (int name = 0; name < NAMES; name++) {
        Sums sums = sum_slowly(world, name, meant);
        Filter in_zone = asked;
        in_zone.zone = NAME_TEXTS[name];
        assert_int_equal(script_total(recording, MEASURE_CPU, in_zone).value, sums.thread_cpu_ns);
        assert_int_equal(script_total(recording, MEASURE_WAIT, in_zone).value, sums.thread_wait_ns);
        assert_int_equal(script_total(recording, MEASURE_ZONE_TIME, in_zone).value, sums.total_ns);

        g_autoptr(Selection) selection = selection_new(recording, &in_zone, NULL);
        g_auto(ZoneTotals) totals = zone_totals_new(selection, NULL);
        if (!totals.rows.count) {
            assert_int_equal(sums.total_ns, 0);
            continue;
        }
        const ZoneRow *row = totals.rows.items;
        assert_int_equal(row->total_ns, sums.total_ns);
        assert_int_equal(row->self_ns, sums.self_ns);
        assert_int_equal(row->cpu_ns, sums.cpu_ns);
        assert_int_equal(row->wait_ns, sums.wait_ns);
        check_durations(world, name, meant, &totals);
        self_ns += row->self_ns;
        count += row->ranks.count;
    }
    assert_int_equal(script_total(recording, MEASURE_ZONE_TIME, asked).value, self_ns);
    assert_int_equal(script_total(recording, MEASURE_ZONE_CALLS, asked).value, count);
}

TEST(every_range_has_the_true_sums)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        World *world = world_new(seed, seed % 2 ? WAIT_SOURCE_SWITCHES : WAIT_SOURCE_STATES);
        Recording *recording = script_read(world->script, NULL);
        int64_t cut_ns = 20 + 9 * (int64_t)seed;
        Filter ranges[] = {FILTER_ALL, RANGE(0, cut_ns), RANGE(cut_ns, cut_ns + 7),
                           RANGE(cut_ns, cut_ns), RANGE(cut_ns + 7, TIME_NEVER)};
        for (size_t i = 0; i < G_N_ELEMENTS(ranges); i++)
            check_range(world, recording, ranges[i], ranges[i]);
        world_free(world);
    }
}

TEST(a_segment_stands_alone)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        World *world = world_new(seed, WAIT_SOURCE_SWITCHES);
        check_range(world, script_read_last_segment(world->script), FILTER_ALL,
                    RANGE(SPLIT_NS, TIME_NEVER));
        world_free(world);
    }
}

TEST(ranks_are_exact_among_many_durations)
{
    Durations durations = {0};
    for (int64_t i = 0; i < 100000; i++)
        vec_push(&durations, i * 7919 % 100000 + 1);
    DurationRanks ranks = durations_rank(&durations);
    assert_int_equal(ranks.min_ns, 1);
    assert_int_equal(ranks.median_ns, 50000);
    assert_int_equal(ranks.p99_ns, 99000);
    assert_int_equal(ranks.max_ns, 100000);
    vec_clear(&durations);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_range_has_the_true_sums),
        cmocka_unit_test(a_segment_stands_alone),
        cmocka_unit_test(ranks_are_exact_among_many_durations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
