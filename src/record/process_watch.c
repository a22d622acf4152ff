#include "record/process_watch.h"

#include "base/units.h"
#include "channel/stamp.h"
#include "record/procfs.h"

#include <errno.h>
#include <signal.h>

/* A thread may be this far ahead of its last tick, at the slowest common HZ. */
static const int64_t TICK_NS = 10 * NS_PER_MS;

static const int64_t FRUGAL_SHARE = 1000; /* of a core */
static const int64_t LONGEST_REST_NS = 3 * NS_PER_SECOND;

/* The gap must have stood through two looks, so that it is not one of events still on their way. */
static void account_unreported(Session *session, Process *process, int64_t used_ns)
{
    int64_t slack_ns = (TICK_NS + session->cpu.period_ns) * g_hash_table_size(process->threads);
    int64_t gap_ns = MIN(used_ns, process->cpu_seen_ns) - process->cpu_ns;
    process->cpu_seen_ns = used_ns;
    Thread *main_thread = tasks_find_thread(process, process->pid);
    if (main_thread && gap_ns > slack_ns)
        cpu_ledger_write(&session->cpu, main_thread,
                         journal_label(&session->journal, LABEL_UNSAMPLED), 0, gap_ns - slack_ns,
                         session->journal.time.horizon_ns);
}

static void look_at(ProcessWatch *watch, Session *session, Process *process)
{
    Change change = {.process = process, .program_number = process->program_number};
    int64_t used_ns;
    /* Nobody tells us when a process that is not our child turns into a zombie. */
    bool is_zombie = session->settings.is_attached && g_hash_table_size(process->threads) <= 1 &&
                     !procfs_is_alive(process->pid);
    if (is_zombie || !procfs_cpu_time(process->pid, &used_ns)) {
        vec_push(&watch->changes, change);
        return;
    }
    CpuSource source = session->cpu.source; /* none during a pause */
    if (source == CPU_SOURCE_TIMERS || (process->is_detached && source != CPU_SOURCE_NONE))
        account_unreported(session, process, used_ns);

    /* An exec takes CPU time, and the end of an only thread is that of its process. */
    if (used_ns == process->cpu_checked_ns && g_hash_table_size(process->threads) == 1 &&
        process->has_agent)
        return;
    process->cpu_checked_ns = used_ns;
    tasks_each (Thread, thread, process->threads) {
        if (tgkill((pid_t)process->pid, (pid_t)thread->tid, 0) != 0 && errno == ESRCH)
            vec_push(&watch->changes,
                     (Change){process, process->program_number, thread->tid, NULL});
    }

    if (session->kernel_reports_tasks || !process->has_agent || !process->executable)
        return;
    g_autofree char *executable = procfs_executable(process->pid);
    if (executable && !g_str_equal(executable, process->executable) &&
        !procfs_has_agent(process->pid)) {
        change.new_executable = g_steal_pointer(&executable);
        vec_push(&watch->changes, change);
    }
}

void process_watch_look(ProcessWatch *watch, Session *session)
{
    uint64_t start_ns = stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    tasks_each (Process, process, session->tasks.processes)
        look_at(watch, session, process);
    int64_t cost_ns = (int64_t)(stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    watch->frugal_due_ns =
        session->journal.time.horizon_ns + MIN(cost_ns * FRUGAL_SHARE, LONGEST_REST_NS);
}

static void apply(Tasks *tasks, Change *change, int64_t time_ns)
{
    Process *process = change->process;
    if (change->tid) {
        Thread *thread = tasks_find_thread(process, change->tid);
        if (thread)
            tasks_end_thread(tasks, thread, time_ns);
    } else if (change->new_executable) {
        tasks_exec(tasks, process, change->new_executable, time_ns);
        process->executable = g_steal_pointer(&change->new_executable);
    } else {
        tasks_end_process(tasks, process, time_ns);
    }
}

void process_watch_apply(ProcessWatch *watch, Session *session)
{
    vec_each (change, &watch->changes) {
        if (change->process->program_number == change->program_number)
            apply(&session->tasks, change, session->journal.time.horizon_ns);
        g_free(change->new_executable);
    }
    watch->changes.count = 0;
}

void process_watch_clear(ProcessWatch *watch)
{
    vec_clear(&watch->changes);
}
