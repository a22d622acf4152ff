#include "script.h"

#include "model/wait_totals.h"

typedef struct {
    uint32_t thread;
    int64_t start_ns;
    int64_t end_ns; /* TIME_NEVER for an open one */
    const char *path;
    WaitCause cause;
    const char *call;
    const char *object;
    uint32_t holder; /* seen in the middle of the wait */
    uint32_t count;  /* of a sampled stretch in which the thread ran */
} Scripted;

static void write_wait(Script *script, Scripted scripted)
{
    bool is_open = scripted.end_ns == TIME_NEVER;
    uint64_t duration_ns = is_open ? 0 : (uint64_t)(scripted.end_ns - scripted.start_ns);
    TraceWait wait = {{scripted.thread},
                      scripted.start_ns,
                      duration_ns,
                      .count = MAX(scripted.count, 1),
                      .stack = script_stack(script, scripted.path),
                      .evidence = scripted.count ? EVIDENCE_ESTIMATED : EVIDENCE_SEEN,
                      .cause = scripted.cause};
    wait.call = trace_intern_string(&script->tables, scripted.call ? scripted.call : "");
    wait.object = trace_intern_string(&script->tables, scripted.object ? scripted.object : "");
    wait.holder_tid = scripted.holder ? 100 + scripted.holder : 0;
    wait.held_at_ns = (uint64_t)scripted.start_ns + duration_ns / 2;
    script_write(script, is_open ? TRACE_WAIT_OPEN : TRACE_WAIT, .wait = wait);
}

/* Takes the fields in their order, as far as they matter. */
#define WAIT(script, ...) write_wait(script, (Scripted){.thread = __VA_ARGS__})

static void add_threads(Script *script, uint32_t last)
{
    for (uint32_t thread = 2; thread <= last; thread++)
        script_write(script, TRACE_THREAD, .thread = {{thread}, {1}, 0, 100 + thread});
}

static void end_at(Script *script, int64_t time_ns)
{
    script_write(script, TRACE_END, .end = {.time_ns = time_ns});
}

TEST(a_wait_is_clipped_and_counted_where_it_starts)
{
    g_autoptr(Script) script = script_new(0);
    WAIT(script, 1, 100, 200, "main;rest");
    Recording *recording = script_read(script, NULL);
    assert_folded(recording, MEASURE_WAIT, RANGE(0, 130), "main;rest 30\n");
    assert_folded(recording, MEASURE_WAIT, RANGE(130, 150), "main;rest 20\n");
    assert_folded(recording, MEASURE_WAIT, RANGE(200, 300), "");
    assert_folded(recording, MEASURE_WAITS, RANGE(100, 101), "main;rest 1\n");
    assert_folded(recording, MEASURE_WAITS, RANGE(101, 300), "");
}

TEST(an_open_wait_lasts_as_long_as_its_thread_and_the_trace)
{
    g_autoptr(Script) script = script_new(0);
    add_threads(script, 2);
    WAIT(script, 1, 100, TIME_NEVER, "guess");
    WAIT(script, 1, 100, TIME_NEVER, "stuck");
    WAIT(script, 2, 100, TIME_NEVER, "killed");
    script_write(script, TRACE_THREAD_END, .thread_end = {{2}, 150});
    script_write(script, TRACE_WATERMARK, .watermark_ns = 400);
    assert_folded(script_read(script, NULL), MEASURE_WAIT, FILTER_ALL, "killed 50\nstuck 300\n");
}

TEST(a_closed_wait_replaces_an_open_one_across_segments)
{
    g_autoptr(Script) script = script_new(0);
    WAIT(script, 1, 100, TIME_NEVER, "open");
    script->now_ns = 300;
    script_segment(script);
    script_declare(script, 1, 0, 0);
    WAIT(script, 1, 100, 350, "closed");
    WAIT(script, 1, 100, TIME_NEVER, "open");
    end_at(script, 1000);

    Recording *whole = script_read(script, NULL);
    assert_folded(whole, MEASURE_WAIT, FILTER_ALL, "closed 250\n");
    assert_folded(whole, MEASURE_WAITS, FILTER_ALL, "closed 1\n");
    Recording *last = script_read_last_segment(script);
    assert_folded(last, MEASURE_WAIT, FILTER_ALL, "closed 50\n");
    assert_folded(last, MEASURE_WAITS, FILTER_ALL, "");
}

static void top_of_cpu(const Selection *selection, const ReportOptions *options, FILE *out)
{
    g_autoptr(Profile) profile = profile_select(selection, MEASURE_CPU, NULL);
    report_top(profile, options, out);
}

TEST(waits_stay_out_of_cpu_figures)
{
    g_autoptr(Script) script = script_new(0);
    script_sample(script, 1, "main;work", 10);
    end_at(script, 1000);
    g_autofree char *before = script_report(top_of_cpu, script_read(script, NULL), false);
    WAIT(script, 1, 100, 900, "main;work");
    Recording *recording = script_read(script, NULL);
    g_autofree char *after = script_report(top_of_cpu, recording, false);
    assert_string_equal(before, after);
    assert_folded(recording, MEASURE_SAMPLES, FILTER_ALL, "main;work 1\n");
    assert_folded(recording, MEASURE_WALL, FILTER_ALL, "main;work 810\n");
}

TEST(the_scheduler_is_dropped_from_waits_alone)
{
    static const char *const KERNEL[] = {"pipe_read", "schedule", "__schedule", "perf_swevent"};
    g_autoptr(Script) script = script_new(0);
    script_write(script, TRACE_MODULE, .module = {{9}, MODULE_KERNEL, "[kernel]", ""});
    StackId stack = script_stack(script, "schedule_job");
    for (size_t i = 0; i < G_N_ELEMENTS(KERNEL); i++) {
        FrameId frame = trace_intern_frame(&script->tables, (TraceFrame){{9}, i});
        StringId name = trace_intern_string(&script->tables, KERNEL[i]);
        script_write(script, TRACE_SYMBOL, .symbol = {frame, .function = name});
        stack = trace_intern_stack(&script->tables, stack, frame);
    }
    script_write(script, TRACE_CPU_SAMPLE, .cpu_sample = {{1}, 5, stack, 1, 2});
    script_write(script, TRACE_WAIT, .wait = {{1}, 10, 30, .count = 1, .stack = stack});
    WAIT(script, 1, 50, 54, "main;schedule_job");
    assert_folded(script_read(script, NULL), MEASURE_WALL, FILTER_ALL,
                  "main;schedule_job 4\n"
                  "schedule_job;pipe_read 30\n"
                  "schedule_job;pipe_read;schedule;__schedule;perf_swevent 2\n");
}

static void assert_refused(Script *script, Measure measure, const char *reason)
{
    script_segment(script);
    g_autoptr(Selection) selection = selection_new(script_read(script, NULL), &FILTER_ALL, NULL);
    g_autoptr(GError) error = NULL;
    assert_null(profile_select(selection, measure, &error));
    assert_string_equal(error->message, reason);
}

TEST(what_was_not_recorded_is_not_zero)
{
    g_autoptr(Script) script = script_new(0);
    script->settings.cpu_source = CPU_SOURCE_NONE;
    assert_refused(script, MEASURE_WALL, "CPU time was not recorded");
    script->settings.wait_source = WAIT_SOURCE_NONE;
    assert_refused(script, MEASURE_WAIT, "waits were not recorded (--waits=off)");

    const char *why = "the heap was not recorded: the process was running already";
    script->settings.heap_mode = HEAP_MODE_OFF;
    script->settings.is_attached = true;
    script_write(script, TRACE_WARNING, .warning = {1, SUBJECT_HEAP, why});
    assert_refused(script, MEASURE_ALLOC_SPACE, why);
}

static void assert_rows(Recording *recording, const char *thread, const char *expected)
{
    Filter filter = {.to_ns = TIME_NEVER, .thread = thread};
    g_autoptr(Selection) selection = selection_new(recording, &filter, NULL);
    g_auto(WaitTotals) totals = wait_totals_new(selection, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    vec_each (row, &totals.rows) {
        g_string_append_printf(text, "%s %s %d", row->kind == WAIT_KIND_IDLE ? "idle" : "blocked",
                               row->site->function, (int)row->wait_ns);
        vec_each (holder, &row->holders)
            g_string_append_printf(
                text, ", %u %s %s %d", recording->threads.items[holder->thread].tid,
                wait_holders_activity_name(&holder->holding),
                holder->site ? holder->site->function : "-", (int)holder->wait_ns);
        g_string_append_c(text, '\n');
    }
    assert_string_equal(text->str, expected);
}

TEST(holders_are_named_with_what_they_were_doing)
{
    g_autoptr(Script) script = script_new(0);
    add_threads(script, 4);
    WAIT(script, 1, 100, 400, "main;get;std::mutex::lock", WAIT_MUTEX, "futex", "0x10", 2);
    WAIT(script, 2, 90, 390, "main;flush", WAIT_SLEEP);
    WAIT(script, 2, 400, 900, "main;pause", WAIT_SLEEP);
    WAIT(script, 1, 500, 700, "main;get;std::mutex::lock", WAIT_MUTEX, "futex", "0x10", 3);
    script->now_ns = 400;
    script_sample(script, 3, "main;earlier", 1);
    script->now_ns = 610;
    script_sample(script, 3, "main;rebuild;std::sort", 1);
    WAIT(script, 1, 800, 850, "main;get;std::mutex::lock", WAIT_MUTEX, "futex", "0x10", 4);
    end_at(script, 1000);

    Recording *recording = script_read(script, NULL);
    assert_rows(recording, NULL,
                "blocked get 550, 102 sleep flush 300, 103 cpu rebuild 200, 104 unknown - 50\n"
                "blocked flush 300\n"
                "idle pause 500\n");
    assert_rows(recording, "102", "blocked flush 300\nidle pause 500\n");
    g_autofree char *summary = script_report(report_summary, recording, false);
    assert_contains(summary, "mutex 0x10 in get");
    assert_contains(summary, "held by thread (102), which was sleeping in flush");
}

static Script *script_of_states(void)
{
    Script *script = script_new(0);
    script->settings.wait_source = WAIT_SOURCE_STATES;
    script_segment(script);
    script_declare(script, 1, 0, 0);
    return script;
}

TEST(a_sampled_stretch_tells_of_a_holder_only_at_its_end_or_if_it_is_one_wait)
{
    g_autoptr(Script) script = script_of_states();
    add_threads(script, 4);
    WAIT(script, 1, 100, 300, "at_end", WAIT_MUTEX, "futex", "0x10", 2);
    WAIT(script, 2, 150, 200, "flush", WAIT_SLEEP, .count = 9);
    WAIT(script, 2, 200, 210, "pause", WAIT_SLEEP, .count = 1);
    WAIT(script, 1, 400, 580, "in_many", WAIT_MUTEX, "futex", "0x10", 3);
    WAIT(script, 3, 480, 500, "pause", WAIT_SLEEP, .count = 9);
    WAIT(script, 1, 600, 760, "in_one", WAIT_MUTEX, "futex", "0x10", 4);
    WAIT(script, 4, 670, 690, "flush", WAIT_SLEEP, .count = 1);
    assert_rows(script_read(script, NULL), "101",
                "blocked at_end 200, 102 sleep flush 200\n"
                "blocked in_many 180, 103 unknown - 180\n"
                "blocked in_one 160, 104 sleep flush 160\n");
}

TEST(a_holder_is_not_called_asleep_if_it_mostly_went_unseen)
{
    g_autoptr(Script) script = script_of_states();
    add_threads(script, 2);
    WAIT(script, 1, 100, 300, "get", WAIT_MUTEX, "futex", "0x10", 2);
    WAIT(script, 2, 150, 200, "flush", WAIT_SLEEP, .count = 9);
    WAIT(script, 1, 400, 900, "get", WAIT_MUTEX, "futex", "0x10", 2);
    assert_rows(script_read(script, NULL), "101", "blocked get 700, 102 unknown - 700\n");
}

TEST(a_sampled_stretch_of_many_waits_is_not_one_long_wait)
{
    g_autoptr(Script) script = script_of_states();
    WAIT(script, 1, 100, 600, "nap", WAIT_SLEEP, .count = 100);
    WAIT(script, 1, 600, 900, "rest", WAIT_SLEEP, .count = 1);
    WAIT(script, 1, 900, 950, LABEL_RUN_QUEUE, WAIT_RUN_QUEUE);
    json_t *report = script_json(report_waits, script_read(script, NULL));
    static const char *const LONGEST[] = {"null", "5", "300"};
    for (size_t i = 0; i < G_N_ELEMENTS(LONGEST); i++)
        assert_json(json_object_get(json_array_get(json_object_get(report, "waits"), i), "max_ns"),
                    LONGEST[i]);
    json_decref(report);
}

TEST(a_holder_may_wait_for_another_mutex_but_not_for_the_one_it_holds)
{
    g_autoptr(Script) script = script_new(0);
    add_threads(script, 3);
    WAIT(script, 1, 100, 300, "same", WAIT_MUTEX, "futex", "0x10", 2);
    WAIT(script, 2, 100, 300, "same", WAIT_MUTEX, "futex", "0x10", 3);
    WAIT(script, 1, 400, 500, "outer", WAIT_MUTEX, "futex", "0x10", 2);
    WAIT(script, 2, 400, 500, "inner", WAIT_MUTEX, "futex", "0x20", 3);
    assert_rows(script_read(script, NULL), "101",
                "blocked same 200, 102 unknown - 200\nblocked outer 100, 102 mutex inner 100\n");
}

TEST(names_tell_locks_from_conditions)
{
    static const struct {
        const char *path;
        WaitCause recorded, cause;
        const char *object;
    } CASES[] = {
        {"<std::sys::sync::rwlock::futex::RwLock>::read_contended", WAIT_CONDITION, WAIT_MUTEX,
         "0x10"},
        {"std::sys::unix::locks::futex_rwlock::RwLock::write_contended", WAIT_MUTEX, WAIT_MUTEX,
         ""},
        {"parking_lot::raw_mutex::RawMutex::lock_slow;parking_lot_core::parking_lot::park",
         WAIT_CONDITION, WAIT_MUTEX, ""},
        {"parking_lot::condvar::Condvar::wait_until_internal", WAIT_CONDITION, WAIT_CONDITION,
         "0x10"},
        {"absl::lts::Mutex::Lock;absl::lts::Mutex::LockSlow", WAIT_CONDITION, WAIT_MUTEX, ""},
        {"absl::lts::Mutex::LockWhen;absl::lts::Mutex::LockSlow", WAIT_CONDITION, WAIT_CONDITION,
         "0x10"},
        {"<std::sys::sync::condvar::futex::Condvar>::wait", WAIT_MUTEX, WAIT_CONDITION, "0x10"},
        {"<std::sys::sync::condvar::futex::Condvar>::wait;<std::sys::sync::mutex::futex::Mutex>::"
         "lock_contended",
         WAIT_MUTEX, WAIT_MUTEX, "0x10"},
        {"<std::sys::sync::rwlock::futex::RwLock>::read_contended", WAIT_RUN_QUEUE, WAIT_RUN_QUEUE,
         "0x10"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Script) script = script_new(0);
        g_autofree char *path = g_strconcat("main;caller;", CASES[i].path, NULL);
        WAIT(script, 1, 100, 200, path, CASES[i].recorded, "futex", "0x10");
        g_autoptr(Selection) all = selection_new(script_read(script, NULL), &FILTER_ALL, NULL);
        g_auto(WaitTotals) totals = wait_totals_new(all, NULL);
        assert_int_equal(totals.causes_ns[CASES[i].cause], 100);
        assert_int_equal(totals.rows.items->kind == WAIT_KIND_IDLE,
                         CASES[i].cause == WAIT_CONDITION);
        assert_string_equal(totals.rows.items->target.object, CASES[i].object);
        assert_string_equal(totals.rows.items->site->function, "caller");
    }
}

/* Each of the threads spends nearly all the time in so many waits for one mutex. */
static bool is_convoy(Script *script, uint32_t threads, int64_t waits, uint32_t holder,
                      uint32_t count)
{
    add_threads(script, threads + 1);
    for (uint32_t thread = 2; thread <= threads + 1; thread++) {
        for (int64_t i = 0, each_ns = 900 / waits; i < waits; i++)
            WAIT(script, thread, i * each_ns, (i + 1) * each_ns, "get", WAIT_MUTEX, "futex", "0x10",
                 holder, count);
    }
    end_at(script, 1000);
    g_autofree char *summary = script_report(report_summary, script_read(script, NULL), false);
    script_free(script);
    assert_contains(summary, "mutex 0x10 in get");
    return strstr(summary, "convoy");
}

TEST(a_convoy_takes_a_queue)
{
    assert_false(is_convoy(script_new(0), 1, 1, 1, 0));
    assert_true(is_convoy(script_new(0), 1, 5, 1, 0));
    assert_true(is_convoy(script_new(0), 3, 1, 1, 0));
    assert_false(is_convoy(script_new(0), 3, 1, 0, 0));
    assert_true(is_convoy(script_new(0), 3, 5, 0, 0));
    assert_false(is_convoy(script_of_states(), 3, 1, 0, 50));
    assert_true(is_convoy(script_of_states(), 3, 5, 0, 50));
}

TEST(input_blocks_only_a_thread_that_works)
{
    g_autoptr(Script) script = script_new(0);
    add_threads(script, 2);
    script_sample(script, 1, "work", 500);
    WAIT(script, 1, 1000, 1900, "reply", WAIT_DESCRIPTOR, "read", "socket");
    WAIT(script, 1, 2000, 2800, "prompt", WAIT_DESCRIPTOR, "read", "/dev/pts/1");
    WAIT(script, 1, 3000, 3700, "loop", WAIT_DESCRIPTOR, "epoll_wait", "epoll");
    WAIT(script, 2, 1000, 1600, "listen", WAIT_DESCRIPTOR, "read", "socket");
    WAIT(script, 2, 2000, 2500, "log", WAIT_DESCRIPTOR, "write", "pipe");
    assert_rows(script_read(script, NULL), NULL,
                "blocked reply 900\nblocked log 500\n"
                "idle prompt 800\nidle loop 700\nidle listen 600\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wait_is_clipped_and_counted_where_it_starts),
        cmocka_unit_test(an_open_wait_lasts_as_long_as_its_thread_and_the_trace),
        cmocka_unit_test(a_closed_wait_replaces_an_open_one_across_segments),
        cmocka_unit_test(waits_stay_out_of_cpu_figures),
        cmocka_unit_test(the_scheduler_is_dropped_from_waits_alone),
        cmocka_unit_test(what_was_not_recorded_is_not_zero),
        cmocka_unit_test(holders_are_named_with_what_they_were_doing),
        cmocka_unit_test(a_sampled_stretch_tells_of_a_holder_only_at_its_end_or_if_it_is_one_wait),
        cmocka_unit_test(a_holder_is_not_called_asleep_if_it_mostly_went_unseen),
        cmocka_unit_test(a_sampled_stretch_of_many_waits_is_not_one_long_wait),
        cmocka_unit_test(a_holder_may_wait_for_another_mutex_but_not_for_the_one_it_holds),
        cmocka_unit_test(names_tell_locks_from_conditions),
        cmocka_unit_test(a_convoy_takes_a_queue),
        cmocka_unit_test(input_blocks_only_a_thread_that_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
