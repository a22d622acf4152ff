#include "record/pump.h"

#include "base/error.h"
#include "base/units.h"
#include "record/control.h"
#include "record/flight.h"
#include "record/instrument.h"
#include "record/memory_limit.h"
#include "record/pause.h"
#include "record/rotation.h"
#include "trace/chunk.h"

enum {
    UPKEEP_NS = 100 * NS_PER_MS,
    FLUSH_NS = 300 * NS_PER_MS,
    /* Waits are held back, and any event is stamped a moment before it is published. */
    LATENESS_NS = WAIT_HOLD_NS + 200 * NS_PER_MS,
    AGENT_PATIENCE_NS = 2 * NS_PER_SECOND,
};

static void drain(Pump *pump, Supervisor *supervisor, bool look_at_processes)
{
    Session *session = &pump->session;
    if (look_at_processes)
        process_watch_look(&pump->watch, session);

    timebase_begin_round(&session->journal.time);
    int64_t horizon_ns = session->journal.time.horizon_ns;
    if (pump->perf)
        perf_source_begin_round(pump->perf, &pump->merge);
    double fill = pump->agents ? agent_source_begin_round(pump->agents, &pump->merge) : 0;
    pump->pause_ms = cadence_choose_pause_ms(&pump->cadence, session, pump->agents, fill,
                                             pump->merge.heap.count > 0);
    merge_run(&pump->merge, horizon_ns);

    vec_each (child, &supervisor->reaped)
        tasks_reap(&session->tasks, child->pid, child->wait_status, horizon_ns);
    if (pump->flight)
        flight_see_reaped(pump->flight, supervisor);
    supervisor->reaped.count = 0;
    process_watch_apply(&pump->watch, session);
    if (pump->agents)
        agent_source_end_round(pump->agents);
    cpu_ledger_end_round(&session->cpu);
    tasks_sweep(&session->tasks);
}

static void update_tasks(Session *session, int64_t now_ns)
{
    tasks_each (Process, process, session->tasks.processes) {
        if (now_ns - process->program_start_ns > AGENT_PATIENCE_NS)
            session_check_agent(session, process);
        tasks_each (Thread, thread, process->threads) {
            cpu_ledger_update(&session->cpu, thread, now_ns);
            wait_log_update(&session->waits, thread, now_ns);
        }
    }
    cpu_ledger_end_round(&session->cpu);
}

static void keep_up(Pump *pump)
{
    Session *session = &pump->session;
    Journal *journal = &session->journal;
    int64_t now_ns = journal->time.horizon_ns;
    pump->upkeep_due_ns = now_ns + UPKEEP_NS;

    journal->owed_since_ns = now_ns - LATENESS_NS;
    update_tasks(session, now_ns);
    auditor_owe(session->auditor);
    instruments_call(keep_up, session, now_ns);
    for (size_t i = 0; i < INSTRUMENT_COUNT; i++)
        bequests_expire(&session->bequests[i], now_ns);
    int64_t named_until_ns = namer_poll(pump->namer);
    module_sweep_run(&pump->sweep, &session->tasks);
    heap_log_expire_forks(&session->heap, now_ns);
    epilogues_end(&journal->epilogues, named_until_ns);
    if (now_ns < pump->flush_due_ns)
        return;

    pump->flush_due_ns = now_ns + FLUSH_NS;
    journal_write(journal, TRACE_WATERMARK,
                  .watermark_ns = MAX(MIN(named_until_ns, journal->owed_since_ns), 0));
    journal_flush(journal, NULL);
}

static void take_readings(Pump *pump)
{
    Session *session = &pump->session;
    auditor_run(session->auditor, ticker_run(&session->ticker) & TICK_MEMORY,
                pump->cadence.is_frugal);
    int64_t left_ns = ticker_due_ns(&session->ticker) - session->journal.time.horizon_ns;
    pump->pause_ms = (int)CLAMP(left_ns / NS_PER_MS + 1, 0, pump->pause_ms);

    if (session->ticker.wants_flush)
        journal_flush(&session->journal, NULL);
    session->ticker.wants_flush = false;
}

bool pump_open_control(Pump *pump, const RecordOptions *options, Output *output, int epoll_fd,
                       GError **error)
{
    pump->options = options;
    pump->output = output;
    if (options->last_ns)
        pump->flight = flight_new(pump);
    vec_push(&pump->segment_starts, sizeof(FileHeader));
    g_autoptr(GError) failure = NULL;
    pump->control = control_new(pump, options->attach_pid, epoll_fd, &failure);
    if (!pump->control)
        journal_warn(&pump->session.journal, SUBJECT_ALL,
                     "`sonde ctl` could not reach this recording: %s", failure->message);
    if (!options->memory_limit_bytes)
        return true;
    pump->limit = memory_limit_new(pump, options, error);
    return pump->limit != NULL;
}

static void serve_requests(Pump *pump, const Supervisor *supervisor)
{
    pump->holds_segment = false;
    pause_run(pump);
    if (pump->limit)
        memory_limit_run(pump->limit, supervisor);
    if (pump->flight)
        flight_run(pump->flight);
    if (pump->control)
        control_serve(pump->control);
}

static bool should_look_at_processes(const Pump *pump)
{
    const Session *session = &pump->session;
    return (!session->kernel_reports_tasks || session->missed_tasks) &&
           (!pump->cadence.is_frugal ||
            timebase_now(&session->journal.time) >= pump->watch.frugal_due_ns);
}

bool pump_round(Pump *pump, Supervisor *supervisor, GError **error)
{
    Session *session = &pump->session;
    bool needs_upkeep = timebase_now(&session->journal.time) >= pump->upkeep_due_ns;
    if (pump->control)
        control_listen(pump->control);
    drain(pump, supervisor, needs_upkeep && should_look_at_processes(pump));
    if (!session->is_paused)
        wait_pacer_run(&pump->pacer, session, false);
    take_readings(pump);
    serve_requests(pump, supervisor);
    if (needs_upkeep)
        keep_up(pump);
    rotation_run(pump);

    const GError *failure = trace_writer_failure(session->journal.writer);
    return !failure || pump->output->stem || error_set(error, "%s", failure->message);
}

static void stop_sources(Pump *pump)
{
    wait_pacer_clear(&pump->pacer);
    g_clear_pointer(&pump->agents, agent_source_free);
    g_clear_pointer(&pump->perf, perf_source_free);
}

bool pump_finish(Pump *pump, Supervisor *supervisor, GError **error)
{
    Journal *journal = &pump->session.journal;
    pump->is_finishing = true;
    if (!pump->session.is_paused)
        wait_pacer_run(&pump->pacer, &pump->session, true);
    drain(pump, supervisor, true);
    serve_requests(pump, supervisor);
    /* What the kernel accounted is for the whole run, and must not land in its last file. */
    bool is_one_file = vec_last(&pump->output->files)->number <= 1;
    uint64_t user_ns = is_one_file ? (uint64_t)supervisor->user_ns : 0;
    uint64_t system_ns = is_one_file ? (uint64_t)supervisor->system_ns : 0;
    session_finish(&pump->session, (int64_t)(user_ns + system_ns));

    /* The events are safe on disk, and the last names are being found, while the kernel takes its
     * time to close the rings. */
    namer_poll(pump->namer);
    bool written = journal_flush(journal, error);
    stop_sources(pump);
    if (!written)
        return false;
    namer_finish(pump->namer);
    epilogues_end(&journal->epilogues, TIME_NEVER);
    serve_requests(pump, supervisor);

    int64_t end_ns = journal->time.horizon_ns + 1;
    journal_write(journal, TRACE_WATERMARK, .watermark_ns = end_ns);
    journal_write(journal, TRACE_END, .end = {end_ns, user_ns, system_ns});
    return journal_flush(journal, error);
}

void pump_clear(Pump *pump)
{
    stop_sources(pump);
    g_clear_pointer(&pump->control, control_free);
    g_clear_pointer(&pump->limit, memory_limit_free);
    g_clear_pointer(&pump->flight, flight_free);
    vec_clear(&pump->segment_starts);
    vec_clear(&pump->kept_numbers);
    outage_clear(&pump->outage);
    g_clear_pointer(&pump->namer, namer_free);
    merge_clear(&pump->merge);
    process_watch_clear(&pump->watch);
    session_clear(&pump->session);
}
