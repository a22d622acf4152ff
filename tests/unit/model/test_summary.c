/* What `summary` names first, and what it leaves alone. Each run lasts ten seconds. */
#include "script.h"

#include "report/summary_topic.h"

#define S NS_PER_SECOND

typedef struct {
    int64_t cpu_ms; /* a second, nearly all of it in one function */
    int64_t leak_bytes;
    int64_t mutex_ms;
    int64_t run_queue_ms;
    int64_t pipe_ms;
    int mib[10]; /* at each second, beyond 4 MiB of files */
    enum {
        AS_CACHE,
        AS_LEAK,
        AS_MAPPINGS,
        AS_STACKS,
        AS_HOLES,
        AS_BUFFER,
        AS_PROFILER
    } as;
    int other_step_mib; /* what a second process gains at once, halfway */
} Run;

#define STEADILY                                \
    {                                           \
        10, 20, 30, 40, 50, 60, 70, 80, 90, 100 \
    }

static void write_wait(Script *script, uint32_t thread, int64_t ms, const char *path,
                       WaitCause cause, uint32_t holder)
{
    if (!ms)
        return;
    TraceWait wait = {{thread},
                      script->now_ns,
                      (uint64_t)ms * NS_PER_MS,
                      .count = 1,
                      .stack = script_stack(script, path),
                      .evidence = EVIDENCE_SEEN,
                      .cause = cause,
                      .holder_tid = holder ? 100 + holder : 0,
                      .held_at_ns = (uint64_t)script->now_ns};
    script_write(script, TRACE_WAIT, .wait = wait);
}

static void write_memory(Script *script, const Run *run, int second)
{
    uint64_t bytes = (uint64_t)run->mib[second] * MIB;
    int gain_mib = run->mib[second] - (second ? run->mib[second - 1] : 0);
    TraceLedger ledger = {.rss_bytes = bytes + 4 * MIB, .files_bytes = 4 * MIB};
    switch (run->as) {
    case AS_CACHE:
    case AS_LEAK:
        for (int i = 0; i < gain_mib; i++)
            script_allocate(script, 1, "main;remember", MIB);
        ledger.heap_live_bytes = bytes;
        break;
    case AS_BUFFER:
        if (!second)
            script_allocate(script, 1, "main;make_window", 100 * MIB);
        script_absent(script, 0, 100 * MIB - bytes);
        ledger.heap_live_bytes = bytes;
        break;
    case AS_MAPPINGS:
        script_map(script, 1, "main;add_segment",
                   (TraceMapping){(uint64_t)second + 1, (uint64_t)gain_mib * MIB,
                                  .resident_bytes = (uint64_t)gain_mib * MIB,
                                  .mapped_ns = (uint64_t)script->now_ns});
        ledger.mapped_bytes = bytes;
        break;
    case AS_STACKS:
        ledger.stacks_bytes = bytes;
        break;
    case AS_HOLES:
        script_pin(script, "main;open_session", bytes, 0, 0);
        ledger.heap_free_bytes = bytes;
        break;
    case AS_PROFILER:
        ledger.profiler_bytes = bytes;
        break;
    }
    script_write(script, TRACE_MEMORY,
                 .memory = {{1},
                            ++script->now_ns,
                            ledger.rss_bytes,
                            .thread_count = (uint32_t)run->mib[second] + 1});
    script_ledger(script, 1, ledger);
}

/* The first paragraph after the heading. The caller frees it. */
static char *summarise(Run run, const char *subject, const char *severity)
{
    g_autoptr(Script) script = script_new(0);
    if (run.other_step_mib)
        script_write(script, TRACE_PROCESS, .process = {{2}, 0, 200, 100});
    for (uint32_t thread = 2; thread <= 4; thread++)
        script_write(script, TRACE_THREAD, .thread = {{thread}, {1}, 0, 100 + thread});
    for (int second = 0; second < 10; second++) {
        script->now_ns = second * S + S / 10 * 6;
        script_sample(script, 1, "main;checksum", (uint64_t)MAX(run.cpu_ms, 10) * NS_PER_MS);
        write_wait(script, 2, run.mutex_ms, "main;look_up", WAIT_MUTEX, 1);
        write_wait(script, 3, run.run_queue_ms, "main;checksum", WAIT_RUN_QUEUE, 0);
        write_wait(script, 4, run.pipe_ms, "main;feed", WAIT_DESCRIPTOR, 0);
        for (int i = 0; run.leak_bytes && i < 4; i++)
            script_allocate(script, 1, "main;drip", (uint64_t)run.leak_bytes);
        write_memory(script, &run, second);
        if (run.other_step_mib)
            script_write(script, TRACE_MEMORY,
                         .memory = {.process = {2},
                                    .time_ns = script->now_ns,
                                    .anonymous_bytes =
                                        (uint64_t)(4 + (second >= 5) * run.other_step_mib) * MIB});
    }
    script->now_ns = 10 * S;
    for (uint64_t i = 0; run.as == AS_CACHE && !run.leak_bytes && i < script->next_serial[1]; i++)
        script_release(script, 1, i);
    script_end(script);

    Recording *recording = script_read(script, NULL);
    json_auto_t *root = script_json(report_summary, recording);
    json_t *first = json_array_get(json_object_get(root, "findings"), 0);
    assert_string_equal(json_string_value(json_object_get(first, "subject")), subject);
    assert_string_equal(json_string_value(json_object_get(first, "severity")), severity);

    g_autofree char *text = script_report(report_summary, recording, false);
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    assert_in_range(g_strv_length(lines), 10, 40);
    g_auto(GStrv) paragraphs = g_strsplit(text, "\n\n", 0);
    assert_contains(paragraphs[1], json_string_value(json_object_get(first, "text")));
    return g_strdup(paragraphs[1]);
}

static void assert_first(Run run, const char *subject, const char *severity, const char *cause,
                         const char *command)
{
    g_autofree char *text = summarise(run, subject, severity);
    assert_contains(text, cause);
    assert_contains(text, command);
}

static void assert_healthy(Run run)
{
    g_free(summarise(run, "cpu", "normal"));
}

TEST(a_hot_spot_comes_first_on_a_busy_machine_and_in_a_pipeline)
{
    static const Run RUNS[] = {{.cpu_ms = 950},
                               {150, .run_queue_ms = 840},
                               {950, .pipe_ms = 950},
                               {950, .mib = STEADILY, .as = AS_BUFFER}};
    for (size_t i = 0; i < G_N_ELEMENTS(RUNS); i++)
        assert_first(RUNS[i], "cpu", "notable", "checksum is the hot spot", "sonde top");
}

static char *summarise_spread_work(const char *busy_path, int percent)
{
    g_autoptr(Script) script = script_new(0);
    for (int i = 0; i < 100; i++) {
        g_autofree char *path = g_strdup_printf("%s;step_%d", i < percent ? busy_path : "main", i);
        script->now_ns += S / 10;
        script_sample(script, 1, path, S / 10);
    }
    return script_report(report_summary, script_read(script, NULL), false);
}

TEST(work_that_is_spread_over_callees_is_named_by_their_caller)
{
    g_autofree char *most = summarise_spread_work("main;serve;derive_key", 80);
    assert_contains(most, "CPU: derive_key and what it calls have 80% of 10.00s");
    g_autofree char *some = summarise_spread_work("main;serve;derive_key", 40);
    assert_contains(some, "CPU: 10.00s, or ");
}

TEST(a_leak_comes_before_the_growth_that_it_explains)
{
    assert_first((Run){950, .mib = STEADILY, .as = AS_LEAK}, "leaks", "problem", "remember",
                 "sonde leaks");
    assert_first((Run){950, .leak_bytes = 64}, "leaks", "problem", "drip", "sonde leaks");
}

TEST(a_convoy_comes_first_with_its_holder)
{
    static const Run RUNS[] = {{950, .mutex_ms = 900},
                               {200, .mutex_ms = 600, .run_queue_ms = 790},
                               {950, .leak_bytes = 64, .mutex_ms = 900}};
    for (size_t i = 0; i < G_N_ELEMENTS(RUNS); i++) {
        assert_first(RUNS[i], "waits", "problem", "lock convoy", "sonde waits");
        assert_first(RUNS[i], "waits", "problem", "mutex in look_up", "was running in checksum");
    }
}

TEST(growth_comes_first_with_its_cause)
{
    static const char *const CAUSES[] = {
        [AS_CACHE] = "80.00MiB  was allocated by remember",
        [AS_MAPPINGS] = "80.00MiB  was mapped (mmap) by add_segment",
        [AS_STACKS] = "thread stacks\n  the number of threads rose from 21 to 101",
        [AS_HOLES] = "fragmentation\n         100.00MiB  is free, but pinned by blocks from open_",
    };
    for (unsigned as = 0; as < G_N_ELEMENTS(CAUSES); as++) {
        if (CAUSES[as])
            assert_first((Run){950, .mib = STEADILY, .as = as}, "growth", "problem", CAUSES[as],
                         "sonde memory");
    }
    assert_first((Run){.leak_bytes = 4096, .mib = STEADILY, .as = AS_HOLES}, "growth", "problem",
                 "from 24.00MiB to 104.00MiB in 8.00s", "fragmentation");
}

TEST(growth_is_not_hidden_by_a_larger_step_in_another_process)
{
    assert_first((Run){950, .mib = STEADILY, .as = AS_MAPPINGS, .other_step_mib = 500}, "growth",
                 "problem", "add_segment", "sonde memory --pid=");
}

TEST(fragmentation_from_the_start_is_named_although_nothing_grows)
{
    assert_first((Run){.mib = {90, 90, 90, 90, 90, 90, 90, 90, 90, 90}, .as = AS_HOLES}, "memory",
                 "notable", "fragmentation", "sonde memory");
    assert_first(
        (Run){.leak_bytes = 4096, .mib = {90, 90, 90, 90, 90, 90, 90, 90, 90, 90}, .as = AS_HOLES},
        "memory", "problem", "fragmentation", "open_session");
}

TEST(healthy_programs_raise_no_alarm)
{
    assert_healthy((Run){.cpu_ms = 100});
    assert_healthy((Run){100, .run_queue_ms = 600});
    assert_healthy((Run){100, .mutex_ms = 50});
    assert_healthy((Run){.mib = {90, 90, 90, 90, 90, 90, 90, 90, 90, 90}});
    assert_healthy((Run){.mib = {10, 30, 60, 90, 90, 90, 90, 90, 90, 90}}); /* a warm-up */
    assert_healthy((Run){.mib = {90, 10, 50, 90, 10, 50, 90, 10, 50, 90}, .as = AS_BUFFER});
    assert_healthy((Run){.mib = {1, 1, 2, 2, 3, 3, 4, 4, 5, 5}});
    assert_healthy((Run){.mib = STEADILY, .as = AS_PROFILER});
}

TEST(the_option_of_a_suggested_command_replaces_the_users)
{
    Topics topics = {0};
    Topic *topic = topics_add(&topics, "leaks", "Leaks");
    topic_conclude(topic, SEVERITY_NORMAL, "none");
    topic_add_evidence(topic, (TopicEvidence){"leaks", "to", "5ms"});
    static const char *const CASES[][2] = {
        {" --from=1ms --to=9ms a.sonde", "sonde leaks --to=5ms --from=1ms a.sonde"},
        {" --to=9ms", "sonde leaks --to=5ms"},
        {" 'a --to=9ms'", "sonde leaks --to=5ms 'a --to=9ms'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        json_t *findings = topics_json(&topics, CASES[i][0]);
        const char *command = "";
        json_unpack(findings, "[{s:[{s:s}]}]", "evidence", "command", &command);
        assert_string_equal(command, CASES[i][1]);
        json_decref(findings);
    }
    topics_clear(&topics);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hot_spot_comes_first_on_a_busy_machine_and_in_a_pipeline),
        cmocka_unit_test(work_that_is_spread_over_callees_is_named_by_their_caller),
        cmocka_unit_test(a_leak_comes_before_the_growth_that_it_explains),
        cmocka_unit_test(a_convoy_comes_first_with_its_holder),
        cmocka_unit_test(growth_comes_first_with_its_cause),
        cmocka_unit_test(growth_is_not_hidden_by_a_larger_step_in_another_process),
        cmocka_unit_test(fragmentation_from_the_start_is_named_although_nothing_grows),
        cmocka_unit_test(healthy_programs_raise_no_alarm),
        cmocka_unit_test(the_option_of_a_suggested_command_replaces_the_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
