#include "record/session.h"

#include "base/units.h"
#include "record/instrument.h"
#include "record/script_log.h"
#include "record/state_sampler.h"

#include <sys/stat.h>

static const char *why_no_agent(const Process *process)
{
    struct stat status;
    const char *path = process->executable ? process->executable : "";
    if (process->is_detached || (stat(path, &status) == 0 && status.st_mode & (S_ISUID | S_ISGID)))
        return "it is setuid or gains privileges in another way, which shuts a profiler out";
    g_autoptr(Binary) binary = binary_open(path, path, &(BuildId){0}, NULL);
    if (binary && binary_is_static(binary))
        return "it is statically linked, so no library can be preloaded into it";
    return "the agent did not start in it: its environment lacks LD_PRELOAD or SONDE_CHANNEL, or "
           "it is setuid or sandboxed";
}

void session_check_agent(Session *session, Process *process)
{
    if (!process->awaits_agent)
        return;
    process->awaits_agent = false;
    const char *name = process->executable ? process->executable : process->command;
    if (session->settings.heap_mode != HEAP_MODE_OFF)
        journal_warn(&session->journal, SUBJECT_HEAP, "heap not seen in %s: %s", name,
                     why_no_agent(process));
    if (session->settings.cpu_source == CPU_SOURCE_TIMERS || process->is_detached)
        journal_warn(&session->journal, SUBJECT_CPU, "CPU time of %s has no stacks: %s", name,
                     why_no_agent(process));
}

void session_settle_thread(Session *session, Thread *thread, int64_t time_ns)
{
    cpu_ledger_close(&session->cpu, thread, time_ns);
    state_sampler_flush(session, thread);
    wait_log_close(&session->waits, thread, time_ns);
}

static void on_thread_end(void *context, Thread *thread, int64_t time_ns)
{
    session_settle_thread(context, thread, time_ns);
    instruments_call(end_thread, context, thread, time_ns);
}

static void on_program_end(void *context, Process *process)
{
    session_check_agent(context, process);
    instruments_call(end_program, context, process);
}

static void on_heap_step(void *context, int64_t time_ns)
{
    ticker_tick(context, TICK_STATS, time_ns);
}

void session_open(Session *session, TraceWriter *writer, const TraceSettings *settings,
                  uint32_t cpu_count)
{
    Journal *journal = &session->journal;
    journal_open(journal, writer);
    session->settings = *settings;
    session->settings.start_unix_ns = journal->time.origin_unix_ns;
    journal_write(journal, TRACE_SETTINGS, .settings = session->settings);

    tasks_init(&session->tasks, journal);
    session->tasks.on_thread_end = on_thread_end;
    session->tasks.on_program_end = on_program_end;
    session->tasks.context = session;
    stacks_init(&session->stacks, journal);
    session->unwinder = sample_unwinder_new(&session->stacks);
    session->waits = (WaitLog){.journal = journal, .source = settings->wait_source};
    cpu_ledger_init(&session->cpu, journal, settings->cpu_source,
                    NS_PER_SECOND / MAX(settings->frequency_hz, 1), cpu_count);
    heap_log_init(&session->heap, journal);
    session->heap.on_step = on_heap_step;
    session->heap.context = &session->ticker;
    session->heap.step_bytes = settings->stats_interval_bytes;
    session->heap.interval_bytes = settings->heap_interval_bytes;
    session->ticker = (Ticker){.tasks = &session->tasks, .settings = &session->settings};
    session->auditor = auditor_new(&session->tasks, &session->settings);
    for (size_t i = 0; i < INSTRUMENT_COUNT; i++)
        session->bequests[i].free_estate = INSTRUMENTS[i]->free_estate;
}

static void end_instruments(Session *session)
{
    tasks_each (Process, process, session->tasks.processes) {
        tasks_each (Thread, thread, process->threads)
            instruments_call(end_thread, session, thread, session->journal.time.horizon_ns - 1);
        instruments_call(end_program, session, process);
    }
}

void session_clear(Session *session)
{
    if (!session->journal.writer)
        return;
    end_instruments(session);
    instruments_call(close, session);
    for (size_t i = 0; i < INSTRUMENT_COUNT; i++)
        bequests_clear(&session->bequests[i]);
    auditor_free(session->auditor);
    heap_log_clear(&session->heap);
    cpu_ledger_clear(&session->cpu);
    g_free(session->unwinder);
    memory_probe_clear(&session->memory_probe);
    stacks_clear(&session->stacks);
    tasks_clear(&session->tasks);
    journal_clear(&session->journal);
}

void session_release_waits(Session *session)
{
    int64_t after_hold_ns = session->journal.time.horizon_ns + WAIT_HOLD_NS;
    tasks_each (Process, process, session->tasks.processes) {
        tasks_each (Thread, thread, process->threads) {
            state_sampler_flush(session, thread);
            wait_log_update(&session->waits, thread, after_hold_ns);
        }
    }
}

void session_end_segment(Session *session)
{
    tasks_each (Process, process, session->tasks.processes) {
        tasks_each (Thread, thread, process->threads) {
            state_sampler_flush(session, thread);
            wait_log_end_segment(&session->waits, thread);
        }
    }
    instruments_call(end_segment, session);
}

void session_checkpoint(Session *session)
{
    journal_write(&session->journal, TRACE_SETTINGS, .settings = session->settings);
    if (session->is_paused)
        journal_write(&session->journal, TRACE_MARK, .mark = {session->paused_ns, MARK_PAUSE, ""});
    tasks_checkpoint(&session->tasks);
    tasks_each (Process, process, session->tasks.processes) {
        heap_log_checkpoint(&session->heap, process);
        tasks_each (Thread, thread, process->threads)
            wait_log_checkpoint(&session->waits, thread);
    }
    heap_log_carry_forks(&session->heap);
    instruments_call(checkpoint, session);
}

/* No source sees a process being torn down, and timers miss whole processes that have no agent.
 * The kernel has accounted that time, but only as a sum, so it goes to the first thread. Less than
 * the error of sampling is left out. */
static void settle_with_kernel(Session *session, int64_t kernel_cpu_ns)
{
    enum {
        TOLERANCE_PERCENT = 3
    };
    int64_t missing_ns = kernel_cpu_ns - session->cpu.total_ns;
    CpuSource source = session->settings.cpu_source;
    if (source == CPU_SOURCE_NONE || missing_ns * 100 <= kernel_cpu_ns * TOLERANCE_PERCENT)
        return;
    bool is_teardown = source == CPU_SOURCE_USER_CLOCK && !session->missed_tasks;
    const char *label = is_teardown ? LABEL_SYSTEM : LABEL_UNSAMPLED;
    cpu_ledger_write(&session->cpu, session->tasks.first_thread,
                     journal_label(&session->journal, label), 0, missing_ns,
                     session->journal.time.horizon_ns - 1);
}

void session_finish(Session *session, int64_t kernel_cpu_ns)
{
    tasks_each (Process, process, session->tasks.processes) {
        session_check_agent(session, process);
        tasks_each (Thread, thread, process->threads)
            session_settle_thread(session, thread, session->journal.time.horizon_ns - 1);
    }
    end_instruments(session);
    if (session->expects_lua)
        script_log_expect_lua(session);
    if (!session->paused_ns) /* the kernel's sum includes what was left out on purpose */
        settle_with_kernel(session, kernel_cpu_ns);
    auditor_finish(session->auditor);
    ticker_tick(&session->ticker, TICK_END, session->journal.time.horizon_ns);
}
