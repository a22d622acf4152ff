#include "record/admission.h"

#include "record/instrument.h"
#include "record/procfs.h"

#include <unistd.h>

/* We are a subreaper, so every process of the recording has us among its ancestors. One that is
 * gone already cannot be asked; it knew the secret, and is believed about its parent. Returns the
 * parent, or 0 for a stranger. */
static uint32_t parent_within_recording(const Tasks *tasks, const AgentArrival *arrival)
{
    enum {
        MAX_GENERATIONS = 1000
    };
    uint32_t parent = procfs_parent(arrival->pid);
    if (!parent)
        parent = arrival->hello.parent_pid;

    uint32_t ancestor = parent;
    for (int i = 0; ancestor > 0 && i < MAX_GENERATIONS; i++, ancestor = procfs_parent(ancestor)) {
        if (ancestor == (uint32_t)getpid() || tasks_find_process(tasks, ancestor))
            return parent;
    }
    return 0;
}

/* Where the kernel tells us nothing, an agent's arrival is the news of a fork or an exec. */
static Process *find_or_begin(Session *session, const AgentArrival *arrival, int64_t time_ns)
{
    Tasks *tasks = &session->tasks;
    Process *process = tasks_find_process(tasks, arrival->pid);
    if (process && !process->has_agent)
        return process;
    if (process && !arrival->hello.is_forked) {
        tasks_exec(tasks, process, "", time_ns);
        return process;
    }

    uint32_t parent = parent_within_recording(tasks, arrival);
    if (!parent)
        return NULL;
    if (!tasks_find_process(tasks, parent) && tasks_find_process(tasks, arrival->hello.parent_pid))
        parent = arrival->hello.parent_pid; /* it has been orphaned since */
    return tasks_begin_process(tasks, arrival->pid, parent, time_ns);
}

static void start_heap(Session *session, Process *process, const AgentArrival *arrival,
                       int64_t time_ns)
{
    const char *name = process->executable ? process->executable : process->command;
    if (!arrival->memory)
        journal_warn(&session->journal, SUBJECT_HEAP,
                     "heap not seen in %s: it could not share memory with the recorder: %s", name,
                     g_strerror((int)arrival->hello.failure));
    else if (arrival->hello.malloc_hidden)
        journal_warn(&session->journal, SUBJECT_HEAP,
                     "heap not seen in %s: it has its own malloc, linked into the executable or "
                     "preloaded ahead of the agent",
                     name);
    else
        heap_log_start(&session->heap, process, arrival->hello.fork_id, time_ns);
    if (!arrival->memory)
        return;

    if (arrival->hello.malloc_hidden)
        heap_log_start_mappings(&session->heap, process, arrival->hello.fork_id);
    process->heap.is_glibcs = arrival->hello.malloc_is_glibcs;
    process->heap.sees_mappings = arrival->hello.tracks_mappings;
    if (!process->heap.sees_mappings)
        journal_warn(&session->journal, SUBJECT_MEMORY,
                     "mappings not seen in %s: it has its own mmap, linked into the executable or "
                     "preloaded ahead of the agent",
                     name);
}

Process *admission_admit(Session *session, const AgentArrival *arrival, int64_t time_ns)
{
    Process *process = find_or_begin(session, arrival, time_ns);
    if (!process)
        return NULL;
    process->has_agent = true;
    process->awaits_agent = process->is_loading = false;

    char *executable = session->kernel_reports_tasks ? NULL : procfs_executable(process->pid);
    if (executable) {
        g_free(process->executable);
        process->executable = executable;
    }
    if (session->settings.heap_mode != HEAP_MODE_OFF)
        start_heap(session, process, arrival, time_ns);
    Process *parent =
        arrival->hello.is_forked ? tasks_find_process(&session->tasks, process->parent_pid) : NULL;
    instruments_call(begin_program, session, process, parent, time_ns);
    return process;
}
