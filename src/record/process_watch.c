#include "record/process_watch.h"

#include "base/units.h"
#include "record/procfs.h"

#include <errno.h>
#include <signal.h>

/* A thread may be this far ahead of its last tick, at the slowest common HZ. */
static const int64_t TICK_NS = 10 * NS_PER_MS;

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
    Sighting sighting = {.process = process, .program_number = process->program_number};
    int64_t used_ns;
    if (!procfs_cpu_time(process->pid, &used_ns)) {
        vec_push(&watch->sightings, sighting);
        return;
    }
    if (session->settings.cpu_source == CPU_SOURCE_TIMERS ||
        (process->is_detached && session->settings.cpu_source != CPU_SOURCE_NONE))
        account_unreported(session, process, used_ns);

    tasks_each (Thread, thread, process->threads) {
        if (tgkill((pid_t)process->pid, (pid_t)thread->tid, 0) != 0 && errno == ESRCH)
            vec_push(&watch->sightings,
                     (Sighting){process, process->program_number, thread->tid, NULL});
    }

    if (session->kernel_reports_tasks || !process->has_agent || !process->executable)
        return;
    g_autofree char *executable = procfs_executable(process->pid);
    if (executable && !g_str_equal(executable, process->executable) &&
        !procfs_has_agent(process->pid)) {
        sighting.new_executable = g_steal_pointer(&executable);
        vec_push(&watch->sightings, sighting);
    }
}

void process_watch_look(ProcessWatch *watch, Session *session)
{
    tasks_each (Process, process, session->tasks.processes)
        look_at(watch, session, process);
}

static void apply(Tasks *tasks, Sighting *sighting, int64_t time_ns)
{
    Process *process = sighting->process;
    if (sighting->tid) {
        Thread *thread = tasks_find_thread(process, sighting->tid);
        if (thread)
            tasks_end_thread(tasks, thread, time_ns);
    } else if (sighting->new_executable) {
        tasks_exec(tasks, process, sighting->new_executable, time_ns);
        process->executable = g_steal_pointer(&sighting->new_executable);
    } else {
        tasks_end_process(tasks, process, time_ns);
    }
}

void process_watch_apply(ProcessWatch *watch, Session *session)
{
    vec_each (sighting, &watch->sightings) {
        if (sighting->process->program_number == sighting->program_number)
            apply(&session->tasks, sighting, session->journal.time.horizon_ns);
        g_free(sighting->new_executable);
    }
    watch->sightings.count = 0;
}

void process_watch_clear(ProcessWatch *watch)
{
    vec_clear(&watch->sightings);
}
