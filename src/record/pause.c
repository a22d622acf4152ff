#include "record/pause.h"

#include "record/procfs.h"

static const int64_t CONFIRM_AFTER_NS = 20 * NS_PER_MS;

/* Switches are still reported during a pause. With no source, the two logs make nothing of them. */
static void close_accounts(Session *session, int64_t now_ns)
{
    tasks_each (Process, process, session->tasks.processes) {
        tasks_each (Thread, thread, process->threads)
            session_settle_thread(session, thread, now_ns);
    }
    cpu_ledger_end_round(&session->cpu);
    session->cpu.source = CPU_SOURCE_NONE;
    session->waits.source = WAIT_SOURCE_NONE;
    session->paused_ns = now_ns;
}

/* A thread that runs shows itself by its next sample or switch. One that sleeps may never. */
static void reopen_thread(Session *session, Thread *thread, int64_t now_ns)
{
    memset(&thread->wait.sampled, 0, sizeof thread->wait.sampled);
    if (session->kernel_reports_tasks && session->waits.source != WAIT_SOURCE_NONE &&
        procfs_thread_is_blocked(thread->process->pid, thread->tid))
        wait_log_begin(&session->waits, thread, false, now_ns);
}

static void reopen_accounts(Session *session, int64_t now_ns)
{
    session->cpu.source = session->settings.cpu_source;
    session->waits.source = session->settings.wait_source;
    session->waits.since_ns = now_ns;
    tasks_each (Process, process, session->tasks.processes) {
        int64_t used_ns; /* process_watch.c must not miss what was used meanwhile */
        if (procfs_cpu_time(process->pid, &used_ns))
            process->cpu_ns = MAX(process->cpu_ns, used_ns);
        tasks_each (Thread, thread, process->threads)
            reopen_thread(session, thread, now_ns);
    }
}

void pause_set(Pump *pump, bool paused)
{
    Session *session = &pump->session;
    if (session->is_paused == paused)
        return;
    session->is_paused = paused;
    if (pump->perf)
        perf_source_pause(pump->perf, paused);
    if (pump->agents)
        agent_source_pause(pump->agents, paused);

    int64_t now_ns = session->journal.time.horizon_ns;
    pump->confirm_resume_ns = paused ? 0 : now_ns + CONFIRM_AFTER_NS;
    (paused ? close_accounts : reopen_accounts)(session, now_ns);
    journal_write(&session->journal, TRACE_MARK,
                  .mark = {now_ns, paused ? MARK_PAUSE : MARK_RESUME, ""});
}

/* A task that was being born as we resumed may have copied its parent's events just before they
 * were enabled, and joined their family just after. */
void pause_run(Pump *pump)
{
    if (!pump->confirm_resume_ns || pump->session.journal.time.horizon_ns < pump->confirm_resume_ns)
        return;
    pump->confirm_resume_ns = 0;
    if (pump->perf)
        perf_source_pause(pump->perf, false);
}
