/* A simulated server with one site of each shape, sampled as the agent does. */
#include "script.h"

#include "model/leaks.h"

enum {
    REQUESTS = 3000, /* one each millisecond */
    CACHE_SLOTS = 900,
    ENTRY_BYTES = 64 << 10,
    DEFAULT_INTERVAL = 512 << 10,
    SEEDS = 40,
};

#define UNSAMPLED UINT64_MAX

typedef enum {
    KILLED,
    IDLES,
    CLEANS_UP,
} Finish;

typedef struct {
    Script *script;
    GRand *random;
    uint64_t table;
    uint64_t plain[CACHE_SLOTS];
    uint64_t oldest_first[CACHE_SLOTS];
    uint64_t by_chance[CACHE_SLOTS];
    bool has_key[CACHE_SLOTS];
} Server;

static uint64_t take(Server *server, const char *path, uint64_t size_bytes)
{
    double interval = (double)server->script->settings.heap_interval_bytes;
    if (interval > 0 && g_rand_double(server->random) >= -expm1(-(double)size_bytes / interval))
        return UNSAMPLED;
    return script_allocate(server->script, 1, path, size_bytes);
}

static void give_back(Server *server, uint64_t serial)
{
    if (serial != UNSAMPLED)
        script_release(server->script, 1, serial);
}

static void replace(Server *server, uint64_t *slot, bool is_full, const char *path)
{
    if (is_full)
        give_back(server, *slot);
    *slot = take(server, path, ENTRY_BYTES);
}

static void serve(Server *server, int request, uint64_t leak_bytes)
{
    bool is_full = request >= CACHE_SLOTS;
    int any = g_rand_int_range(server->random, 0, CACHE_SLOTS);
    uint64_t scratch = take(server, "main;churn", ENTRY_BYTES);
    if (leak_bytes)
        take(server, "main;leak;xmalloc", leak_bytes);

    if (!is_full)
        server->plain[request] = take(server, "main;plain_cache", ENTRY_BYTES);
    replace(server, &server->oldest_first[request % CACHE_SLOTS], is_full, "main;fifo_cache");
    replace(server, &server->by_chance[is_full ? any : request], is_full, "main;random_cache");
    if (!server->has_key[any])
        take(server, "main;keyed_cache", ENTRY_BYTES);
    server->has_key[any] = true;

    give_back(server, scratch);
    script_sample(server->script, 1, "main", NS_PER_MS);
}

static void clean_up(Server *server)
{
    for (int i = 0; i < CACHE_SLOTS; i++) {
        server->script->now_ns += NS_PER_MS;
        give_back(server, server->plain[i]);
        give_back(server, server->oldest_first[i]);
        give_back(server, server->by_chance[i]);
        script_sample(server->script, 1, "main", NS_PER_MS);
    }
    give_back(server, server->table);
}

static Script *run_server(uint64_t interval_bytes, uint32_t seed, uint64_t leak_bytes,
                          Finish finish)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Script *script = script_new(interval_bytes);
    Server server = {.script = script, .random = random};
    server.table = take(&server, "main;startup", 1 << 30);
    for (int request = 0; request < REQUESTS; request++) {
        script->now_ns = (request + 20) * NS_PER_MS;
        serve(&server, request, leak_bytes);
    }

    for (int tick = 0; finish == IDLES && tick < 20; tick++) {
        script->now_ns += 500 * NS_PER_MS;
        script_sample(script, 1, "main;timer", NS_PER_MS);
    }
    if (finish == CLEANS_UP)
        clean_up(&server);
    if (finish != KILLED)
        script_exit(script, 1);
    return script;
}

typedef struct {
    Selection *selection;
    Sites *sites;
    Findings findings;
} Judgement;

static Judgement judge_recording(Recording *recording, Filter filter)
{
    Judgement judgement = {.selection = selection_new(recording, &filter, NULL),
                           .sites = sites_new(&recording->stacks)};
    judgement.findings = leaks_find(judgement.selection, judgement.sites);
    return judgement;
}

static Judgement judge(Script *script, Filter filter)
{
    return judge_recording(script_read(script, NULL), filter);
}

static void judgement_clear(Judgement *judgement)
{
    findings_clear(&judgement->findings);
    sites_free(judgement->sites);
    selection_free(judgement->selection);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Judgement, judgement_clear)

/* A site's name ends in its true verdict. Returns how many were called something else. */
static int count_misjudged(const Judgement *judgement)
{
    int count = 0;
    vec_each (finding, &judgement->findings) {
        const char *function = finding->site->function;
        if (g_str_has_suffix(function, leaks_verdict_name(finding->verdict)))
            continue;
        if (finding->verdict == VERDICT_LEAK)
            fail_msg("%s is called a leak", function);
        print_message("%s is called %s\n", function, leaks_verdict_name(finding->verdict));
        count++;
    }
    return count;
}

TEST(an_exact_recording_tells_the_four_shapes_apart)
{
    for (Finish finish = KILLED; finish <= CLEANS_UP; finish++) {
        g_autoptr(Script) script = run_server(0, 1, 24, finish);
        g_auto(Judgement) judgement = judge(script, FILTER_ALL);
        assert_int_equal(judgement.findings.count, 7);
        assert_int_equal(count_misjudged(&judgement), 0);

        const Finding *first = &judgement.findings.items[0];
        assert_string_equal(first->site->function, "leak");
        assert_int_equal(first->live.bytes.value, 24 * REQUESTS);
        assert_in_range(first->bytes_per_second, 23000, 25000);
    }
}

TEST(default_sampling_does_too)
{
    for (Finish finish = KILLED; finish <= CLEANS_UP; finish++) {
        int misjudged = 0;
        int found = 0;
        for (uint32_t seed = 0; seed < SEEDS; seed++) {
            g_autoptr(Script) script = run_server(DEFAULT_INTERVAL, seed, 8 << 10, finish);
            g_auto(Judgement) judgement = judge(script, FILTER_ALL);
            misjudged += count_misjudged(&judgement);
            found += judgement.findings.items[0].verdict == VERDICT_LEAK;
        }
        assert_in_range(found, SEEDS - 1, SEEDS);
        assert_in_range(misjudged, 0, SEEDS / 10);
    }
}

TEST(a_few_samples_are_no_leak)
{
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        g_autoptr(Script) script = run_server(DEFAULT_INTERVAL, seed, 400, KILLED);
        g_auto(Judgement) judgement = judge(script, FILTER_ALL);
        vec_each (finding, &judgement.findings) {
            if (g_str_equal(finding->site->function, "leak"))
                assert_int_equal(finding->verdict, VERDICT_UNCLEAR);
        }
    }
}

TEST(a_full_cache_is_no_leak_in_a_later_range)
{
    g_autoptr(Script) script = run_server(0, 1, 24, KILLED);
    g_auto(Judgement) judgement = judge(script, RANGE(2 * NS_PER_SECOND, 2500 * NS_PER_MS));
    vec_each (finding, &judgement.findings) {
        const char *function = finding->site->function;
        if (g_str_equal(function, "leak"))
            assert_true(finding->verdict == VERDICT_LEAK && finding->live.objects.value == 500);
        else if (!g_str_equal(function, "keyed_cache")) /* which is still filling */
            assert_int_not_equal(finding->verdict, VERDICT_LEAK);
    }
}

TEST(lost_frees_are_no_leak)
{
    g_autoptr(Script) script = run_server(0, 1, 24, KILLED);
    script_write(script, TRACE_LOSS, .loss = {script->now_ns, LOSS_FREES, REQUESTS});
    g_auto(Judgement) judgement = judge(script, FILTER_ALL);
    assert_string_equal(judgement.findings.items[0].site->function, "leak");
    assert_int_equal(judgement.findings.items[0].verdict, VERDICT_UNCLEAR);
}

TEST(a_start_up_with_nothing_after_it_is_no_leak)
{
    static const int64_t IDLE_NS[] = {0, 3 * NS_PER_SECOND};
    for (size_t i = 0; i < G_N_ELEMENTS(IDLE_NS); i++) {
        g_autoptr(Script) script = script_new(0);
        for (int entry = 0; entry < 1000; entry++) {
            script->now_ns += 50 * NS_PER_US;
            script_release(script, 1, script_allocate(script, 1, "main;churn", 80));
            script_allocate(script, 1, "main;startup", 100);
        }
        script->now_ns += IDLE_NS[i];
        script_exit(script, 1);
        g_auto(Judgement) judgement = judge(script, FILTER_ALL);
        assert_int_equal(count_misjudged(&judgement), 0);
    }
}

TEST(the_rate_of_a_leak_counts_the_pauses_between_bursts_of_work)
{
    g_autoptr(Script) script = script_new(0);
    for (int burst = 0; burst < 200; burst++) {
        script->now_ns = burst * 10 * NS_PER_MS;
        for (int i = 0; i < 100; i++)
            script_release(script, 1, script_allocate(script, 1, "main;churn", 80));
        script_allocate(script, 1, "main;leak", 1000);
    }
    g_auto(Judgement) judgement = judge(script, FILTER_ALL);
    assert_int_equal(count_misjudged(&judgement), 0);
    assert_in_range(judgement.findings.items[0].bytes_per_second, 99000, 101000);
}

TEST(one_buffer_that_keeps_growing_is_no_churn)
{
    g_autoptr(Script) script = script_new(0);
    uint64_t buffer = script_allocate(script, 1, "main;append", KIB);
    for (int step = 2; step <= 401; step++) {
        script->now_ns = step * 10 * NS_PER_MS;
        script_release(script, 1, buffer);
        buffer = script_allocate(script, 1, "main;append", (uint64_t)step * KIB);
    }
    g_auto(Judgement) judgement = judge(script, FILTER_ALL);
    assert_int_equal(judgement.findings.items[0].verdict, VERDICT_UNCLEAR);
}

static void carry(Script *script, int second, const char *path)
{
    StackId stack = script_stack(script, path);
    uint64_t serial = script->next_serial[1]++;
    int64_t time_ns = second * NS_PER_SECOND + (int64_t)serial;
    script_write(script, TRACE_HEAP_CARRIED,
                 .heap_carried = {{1}, serial, time_ns, 1000, stack, {1}, 101});
}

TEST(one_short_file_of_a_long_run_is_judged_by_the_ages_of_its_blocks)
{
    enum {
        LIFE_S = 1000
    };
    g_autoptr(Script) script = script_new(0);
    script->now_ns = LIFE_S * NS_PER_SECOND;
    script_segment(script);
    script_declare(script, 1, 0, 0);
    script_write(script, TRACE_HEAP_START, .heap_start = {{1}, script->now_ns, 10000, {0}});
    for (int second = 0; second < LIFE_S; second += 10) {
        carry(script, second, "main;leak");
        if (second < 50)
            carry(script, second, "main;startup");
        if (second < 400)
            carry(script, second, "main;plain_cache");
        /* A cache that evicts too slowly for this file to show it has more young blocks. */
        for (int i = 0; i < second / 100; i++)
            carry(script, second, "main;unclear");
    }
    script->now_ns += NS_PER_SECOND;
    script_sample(script, 1, "main", NS_PER_MS);

    g_auto(Judgement) judgement = judge_recording(script_read_last_segment(script), FILTER_ALL);
    assert_int_equal(judgement.findings.count, 4);
    assert_int_equal(count_misjudged(&judgement), 0);
    assert_in_range(judgement.findings.items[0].bytes_per_second, 98, 102);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_recording_tells_the_four_shapes_apart),
        cmocka_unit_test(default_sampling_does_too),
        cmocka_unit_test(a_few_samples_are_no_leak),
        cmocka_unit_test(a_full_cache_is_no_leak_in_a_later_range),
        cmocka_unit_test(lost_frees_are_no_leak),
        cmocka_unit_test(a_start_up_with_nothing_after_it_is_no_leak),
        cmocka_unit_test(the_rate_of_a_leak_counts_the_pauses_between_bursts_of_work),
        cmocka_unit_test(one_buffer_that_keeps_growing_is_no_churn),
        cmocka_unit_test(one_short_file_of_a_long_run_is_judged_by_the_ages_of_its_blocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
