#include "record/tasks.h"

#include "record/wait_evidence.h"

#include <sys/wait.h>

static void thread_free(void *data)
{
    Thread *thread = data;
    g_free(thread->given_name);
    g_free(thread->clock.owed_ns);
    g_free(thread->clock.event_ids);
    vec_clear(&thread->wait.held);
    g_clear_pointer(&thread->wait.evidence, wait_evidence_free);
    g_free(thread);
}

static void forget_program(Process *process)
{
    g_clear_pointer(&process->executable, g_free);
    address_space_clear(&process->space);
    live_table_clear(&process->heap.live);
    process->heap.census = (SizeCensus){0};
    region_map_clear(&process->heap.regions);
    process->heap.is_seen = process->heap.is_glibcs = process->heap.sees_mappings = false;
    process->memory_module = NULL;
    process->scanned_ns = 0;
    process->has_agent = false;
    process->program_number++;
}

static void process_free(void *data)
{
    Process *process = data;
    tasks_each (Thread, thread, process->threads)
        thread_free(thread);
    g_hash_table_unref(process->threads);
    forget_program(process);
    g_free(process->command);
    g_free(process);
}

void tasks_init(Tasks *tasks, Journal *journal)
{
    *tasks = (Tasks){
        .journal = journal,
        .processes = g_hash_table_new(NULL, NULL),
        .ended_processes = g_ptr_array_new_with_free_func(process_free),
        .ended_threads = g_ptr_array_new_with_free_func(thread_free),
    };
}

void tasks_clear(Tasks *tasks)
{
    if (tasks->first_thread && tasks->first_thread->has_ended)
        thread_free(tasks->first_thread);
    if (tasks->first && tasks->first->has_ended)
        process_free(tasks->first);
    tasks_each (Process, process, tasks->processes)
        process_free(process);
    g_hash_table_unref(tasks->processes);
    g_ptr_array_unref(tasks->ended_processes);
    g_ptr_array_unref(tasks->ended_threads);
}

Process *tasks_find_process(const Tasks *tasks, uint32_t pid)
{
    return g_hash_table_lookup(tasks->processes, GUINT_TO_POINTER(pid));
}

Thread *tasks_find_thread(const Process *process, uint32_t tid)
{
    return g_hash_table_lookup(process->threads, GUINT_TO_POINTER(tid));
}

static void declare_process(Tasks *tasks, const Process *process)
{
    journal_write(tasks->journal, TRACE_PROCESS,
                  .process = {process->key, process->start_ns, process->pid, process->parent_pid});
}

static void declare_program(Tasks *tasks, const Process *process, bool is_exec)
{
    journal_write(tasks->journal, TRACE_PROGRAM,
                  .program = {process->key, process->program_start_ns, is_exec, process->command});
}

static void declare_thread_name(Tasks *tasks, const Thread *thread)
{
    const char *name = thread->given_name ? thread->given_name : thread->name;
    journal_write(tasks->journal, TRACE_THREAD_NAME, .thread_name = {thread->key, name});
}

static void declare_thread(Tasks *tasks, const Thread *thread)
{
    journal_write(tasks->journal, TRACE_THREAD,
                  .thread = {thread->key, thread->process->key, thread->start_ns, thread->tid});
    if (*thread->name || thread->given_name)
        declare_thread_name(tasks, thread);
}

Process *tasks_begin_process(Tasks *tasks, uint32_t pid, uint32_t parent_pid, int64_t time_ns)
{
    Process *earlier = tasks_find_process(tasks, pid);
    if (earlier)
        tasks_end_process(tasks, earlier, time_ns);

    const Process *parent = tasks_find_process(tasks, parent_pid);
    Process *process = g_new(Process, 1);
    *process = (Process){
        .key = {++tasks->process_count},
        .pid = pid,
        .parent_pid = parent_pid,
        .start_ns = time_ns,
        .began_unix_ns = tasks->journal->time.origin_unix_ns + (uint64_t)time_ns,
        .threads = g_hash_table_new(NULL, NULL),
        .program_start_ns = time_ns,
        .command = g_strdup(parent ? parent->command : ""),
        .executable = parent ? g_strdup(parent->executable) : NULL,
    };
    if (parent)
        address_space_copy(&parent->space, &process->space);
    g_hash_table_insert(tasks->processes, GUINT_TO_POINTER(pid), process);
    declare_process(tasks, process);
    declare_program(tasks, process, false);

    Thread *thread = tasks_thread(tasks, process, pid, time_ns);
    if (!tasks->first) {
        tasks->first = process;
        tasks->first_thread = thread;
    }
    return process;
}

Thread *tasks_thread(Tasks *tasks, Process *process, uint32_t tid, int64_t time_ns)
{
    Thread *thread = tasks_find_thread(process, tid);
    if (thread)
        return thread;
    thread = g_new(Thread, 1);
    *thread = (Thread){
        .key = {++tasks->thread_count}, .tid = tid, .process = process, .start_ns = time_ns};
    g_hash_table_insert(process->threads, GUINT_TO_POINTER(tid), thread);
    process->threads_started++;
    declare_thread(tasks, thread);
    return thread;
}

void tasks_name_thread(Tasks *tasks, Thread *thread, const char *name)
{
    if (strncmp(thread->name, name, sizeof thread->name - 1) == 0)
        return;
    g_strlcpy(thread->name, name, sizeof thread->name);
    if (!thread->given_name)
        declare_thread_name(tasks, thread);
}

void tasks_give_thread_name(Tasks *tasks, Thread *thread, const char *name)
{
    if (g_str_equal(thread->given_name ? thread->given_name : "", name))
        return;
    g_free(thread->given_name);
    thread->given_name = *name ? g_strdup(name) : NULL;
    declare_thread_name(tasks, thread);
}

void tasks_name_program(Tasks *tasks, Process *process, const char *command)
{
    g_free(process->command);
    process->command = g_strdup(command);
    declare_program(tasks, process, false);
}

void tasks_end_thread(Tasks *tasks, Thread *thread, int64_t time_ns)
{
    tasks->on_thread_end(tasks->context, thread, time_ns);
    journal_write(tasks->journal, TRACE_THREAD_END, .thread_end = {thread->key, time_ns});
    thread->has_ended = true;
    g_hash_table_remove(thread->process->threads, GUINT_TO_POINTER(thread->tid));
    if (thread != tasks->first_thread)
        g_ptr_array_add(tasks->ended_threads, thread);
}

/* Returns the time of the end, which comes after the heap's last event. */
static int64_t end_program(Tasks *tasks, Process *process, uint32_t surviving_tid, int64_t time_ns)
{
    g_autoptr(GList) threads = g_hash_table_get_values(process->threads);
    for (GList *link = threads; link; link = link->next) {
        Thread *thread = link->data;
        if (thread->tid != surviving_tid)
            tasks_end_thread(tasks, thread, time_ns);
        thread->resizing.address = 0;
    }
    tasks->on_program_end(tasks->context, process);
    forget_program(process);
    return process->heap.last_ns = MAX(time_ns, process->heap.last_ns + 1);
}

void tasks_exec(Tasks *tasks, Process *process, const char *command, int64_t time_ns)
{
    process->program_start_ns = end_program(tasks, process, process->pid, time_ns);
    process->awaits_agent = process->is_loading = true;
    g_free(process->command);
    process->command = g_strdup(command);
    declare_program(tasks, process, true);
    tasks_each (Thread, thread, process->threads)
        tasks_give_thread_name(tasks, thread, "");
}

static void declare_end(Tasks *tasks, const Process *process)
{
    journal_write(tasks->journal, TRACE_PROCESS_END, .process_end = process->end);
}

void tasks_end_process(Tasks *tasks, Process *process, int64_t time_ns)
{
    process->end = (TraceProcessEnd){.process = process->key,
                                     .time_ns = end_program(tasks, process, UINT32_MAX, time_ns)};
    process->has_ended = true;
    declare_end(tasks, process);
    g_hash_table_remove(tasks->processes, GUINT_TO_POINTER(process->pid));
    if (process != tasks->first)
        g_ptr_array_add(tasks->ended_processes, process);
}

static Process *find_ended(const Tasks *tasks, uint32_t pid)
{
    for (guint i = tasks->ended_processes->len; i-- > 0;) {
        Process *process = tasks->ended_processes->pdata[i];
        if (process->pid == pid)
            return process;
    }
    return NULL;
}

void tasks_reap(Tasks *tasks, uint32_t pid, int wait_status, int64_t time_ns)
{
    bool is_first = pid == tasks->first->pid && tasks->first->end.ending == ENDING_UNKNOWN;
    Process *process = is_first ? tasks->first : tasks_find_process(tasks, pid);
    if (!process && !(process = find_ended(tasks, pid)))
        return;
    if (!process->has_ended)
        tasks_end_process(tasks, process, time_ns);

    bool killed = WIFSIGNALED(wait_status);
    process->end.ending = killed ? ENDING_SIGNAL : ENDING_EXIT;
    process->end.code = (uint32_t)(killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
    declare_end(tasks, process);
}

void tasks_sweep(Tasks *tasks)
{
    g_ptr_array_set_size(tasks->ended_threads, 0);
    g_ptr_array_set_size(tasks->ended_processes, 0);
}

static void declare_again(Tasks *tasks, const Process *process)
{
    declare_process(tasks, process);
    declare_program(tasks, process, false);
    tasks_each (Thread, thread, process->threads)
        declare_thread(tasks, thread);
}

void tasks_checkpoint(Tasks *tasks)
{
    tasks_sweep(tasks);
    declare_again(tasks, tasks->first);
    if (tasks->first_thread->has_ended)
        declare_thread(tasks, tasks->first_thread);
    if (tasks->first->has_ended)
        declare_end(tasks, tasks->first);

    tasks_each (Process, process, tasks->processes) {
        if (process != tasks->first)
            declare_again(tasks, process);
    }
}
