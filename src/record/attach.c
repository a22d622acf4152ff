#include "record/attach.h"

#include "base/error.h"
#include "base/text.h"
#include "record/process_scan.h"
#include "record/procfs.h"

#include <errno.h>
#include <unistd.h>

static char *read_command(uint32_t pid, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%u/cmdline", pid);
    g_autofree char *arguments = NULL;
    gsize size;
    if (!g_file_get_contents(path, &arguments, &size, error))
        return NULL;
    while (size && !arguments[size - 1])
        size--; /* a server that sets its title pads it */
    return text_join_packed_command(arguments, size);
}

char *attach_check(uint32_t pid, GError **error)
{
    uint32_t group = procfs_thread_group(pid);
    g_autofree char *maps = procfs_maps(pid);
    if (!group)
        error_set(error, "there is no process %u", pid);
    else if (group != pid)
        error_set(error, "%u is a thread: its process is %u", pid, group);
    else if (pid == (uint32_t)getpid())
        error_set(error, "%u is the recorder itself", pid);
    else if (!maps)
        error_set(error,
                  "no permission to record process %u: it is another user's, or has made itself "
                  "undumpable. Record it as root",
                  pid);
    else if (!*maps)
        error_set(error, "process %u has no memory to read: it has ended, or is part of the kernel",
                  pid);
    else
        return read_command(pid, error);
    return NULL;
}

void attach_describe(Session *session)
{
    Process *process = session->tasks.first;
    process->executable = procfs_executable(process->pid);
    process->began_unix_ns = procfs_start_unix_ns(process->pid);
    process_scan_mappings(session, process);
    process_scan_threads(session, process);

    /* What the threads have run so far, and the switches that began their waits, precede us. */
    tasks_each (Thread, thread, process->threads) {
        SchedulerCounts counts;
        procfs_thread_counts(process->pid, thread->tid, &counts);
        thread->clock.paid_ns = counts.run_ns;
        if (session->kernel_reports_tasks && procfs_thread_is_blocked(process->pid, thread->tid))
            wait_log_begin(&session->waits, thread, false, 0);
    }

    journal_warn(
        &session->journal, SUBJECT_HEAP,
        "the heap was not recorded: the agent cannot be put into a process that is running "
        "already. Start it under `sonde record` for that");
}
