#include "record/perf_records.h"

#include "record/perf_registers.h"
#include "record/procfs.h"

#include <unistd.h>

static Thread *thread_of(Session *session, const PerfRecord *record)
{
    Process *process = tasks_find_process(&session->tasks, record->pid);
    return process ? tasks_find_thread(process, record->tid) : NULL;
}

/* Begins the thread, and its process, if the record of that may have been lost. Otherwise a thread
 * that we do not know is one that is past its exit. */
static Thread *ensure_thread(Session *session, const PerfRecord *record)
{
    bool has_ids = (int32_t)record->pid > 0 && (int32_t)record->tid > 0;
    bool is_exec = record->header.type == PERF_RECORD_COMM;
    if (!has_ids || !(session->missed_tasks || is_exec))
        return thread_of(session, record);
    Tasks *tasks = &session->tasks;
    Process *process = tasks_find_process(tasks, record->pid);
    if (!process)
        process = tasks_begin_process(tasks, record->pid, 0, record->time_ns);
    return tasks_thread(tasks, process, record->tid, record->time_ns);
}

static StackId user_stack(Session *session, SampleUnwinder *unwinder, Process *process,
                          PerfRecord *record)
{
    Cursor *body = &record->body;
    uint64_t abi = cursor_u64(body);
    if (abi == PERF_SAMPLE_REGS_ABI_NONE)
        return (StackId){0};

    UnwindRegisters registers = {.known = (1 << UNWIND_REGISTER_COUNT) - 1};
    for (size_t i = 0; i < UNWIND_REGISTER_COUNT; i++)
        registers.value[PERF_REGISTER_ORDER[i]] = cursor_u64(body);
    Cursor copy = cursor_take(body, cursor_u64(body));
    size_t copied_bytes = cursor_left(&copy) ? cursor_u64(body) : 0;

    /* Until exec returns, the registers are those of the program that is gone. */
    const uint64_t *pc = &registers.value[UNWIND_REGISTER_PC];
    if (process->is_loading && !address_space_find(&process->space, *pc))
        return (StackId){0};
    process->is_loading = false;

    if (abi != PERF_SAMPLE_REGS_ABI_64)
        return stacks_of_user(&session->stacks, process, pc, 1, true);
    UnwindSpan stack = {copy.at, MIN(copied_bytes, cursor_left(&copy)),
                        registers.value[UNWIND_REGISTER_SP]};
    return sample_unwinder_run(unwinder, process, &registers, stack);
}

static void on_sample(Session *session, SampleUnwinder *unwinder, PerfRecord *record)
{
    Thread *thread = ensure_thread(session, record);
    if (!thread)
        return;
    Cursor kernel = cursor_take(&record->body, cursor_u64(&record->body) * sizeof(uint64_t));
    StackId stack = user_stack(session, unwinder, thread->process, record);
    stack = stacks_add_kernel(&session->stacks, stack, (const uint64_t *)kernel.at,
                              cursor_left(&kernel) / sizeof(uint64_t));
    if (!stack.index)
        stack = journal_label(&session->journal, LABEL_CUT);
    cpu_ledger_sample(&session->cpu, thread, record->ring->cpu, stack, record->time_ns);
}

static bool is_anonymous(const char *path)
{
    return path[0] != '/' || g_str_has_prefix(path, "//") || g_str_has_prefix(path, "/dev/zero") ||
           g_str_has_prefix(path, "/anon_hugepage") || g_str_has_prefix(path, "/SYSV");
}

static void read_file_identity(PerfRecord *record, MappedFile *file)
{
    enum {
        IDENTITY_BYTES = 24
    };
    Cursor identity = cursor_take(&record->body, IDENTITY_BYTES);
    if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
        Cursor id = cursor_take(&identity, cursor_u32(&identity) & 0xff);
        file->build_id = build_id_from_bytes(id.at, cursor_left(&id));
    } else {
        cursor_u64(&identity); /* the device, which overlay file systems report in two ways */
        file->inode = cursor_u64(&identity);
    }
}

static void on_mapping(Session *session, PerfRecord *record)
{
    Thread *thread = ensure_thread(session, record);
    if (!thread)
        return;
    Process *process = thread->process;
    Journal *journal = &session->journal;
    Cursor *body = &record->body;

    MappedFile file = {.pid = process->pid,
                       .mapped_unix_ns = journal->time.origin_unix_ns + (uint64_t)record->time_ns};
    cursor_u64(body); /* pid and tid */
    file.start = cursor_u64(body);
    file.end = file.start + cursor_u64(body);
    uint64_t address = cursor_u64(body); /* a file offset, unless we can read the file */
    read_file_identity(record, &file);
    cursor_u64(body); /* protection and flags */
    file.path = cursor_string(body);

    Module *module = NULL;
    if (g_str_equal(file.path, "[vdso]")) {
        module = modules_vdso(journal->modules);
        address = 0;
    } else if (!is_anonymous(file.path)) {
        module = modules_for_file(journal->modules, &file);
        if (!process->executable)
            process->executable = g_strdup(module->path);
        if (!module->binary && g_str_has_prefix(file.path, "/memfd:"))
            module = NULL; /* a JIT's second view of its code */
    }
    if (module && module->binary && !binary_mapping_address(module->binary, address, &address))
        module = NULL;
    address_space_map(&process->space,
                      (Mapping){file.start, file.end, module ? file.start - address : 0, module});
}

static void on_name(Session *session, PerfRecord *record)
{
    /* One thread may name another, so the ids in the body are the ones that count. */
    record->pid = cursor_u32(&record->body);
    record->tid = cursor_u32(&record->body);
    const char *name = cursor_string(&record->body);
    bool is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
    Thread *thread = is_exec ? ensure_thread(session, record) : thread_of(session, record);
    if (!thread)
        return;

    tasks_name_thread(&session->tasks, thread, name);
    if (!is_exec)
        return;
    Process *process = thread->process;
    if (process == session->tasks.first && process->is_loading && !process->space.version)
        g_clear_pointer(&process->executable, g_free); /* the exec that we launched and announced */
    else
        tasks_exec(&session->tasks, process, name, record->time_ns);
    if (session->cpu.source != CPU_SOURCE_NONE && !thread->clock.is_running)
        cpu_ledger_switch_in(&session->cpu, thread, record->ring->cpu, record->time_ns);
}

static void on_fork(Session *session, PerfRecord *record)
{
    Tasks *tasks = &session->tasks;
    const Thread *creator = thread_of(session, record);
    uint32_t pid = cursor_u32(&record->body), parent_pid = cursor_u32(&record->body);
    uint32_t tid = cursor_u32(&record->body);

    Process *process = pid == tid ? tasks_begin_process(tasks, pid, parent_pid, record->time_ns)
                                  : tasks_find_process(tasks, pid);
    if (!process)
        return;
    Thread *thread = tasks_thread(tasks, process, tid, record->time_ns);
    if (creator)
        tasks_name_thread(tasks, thread, creator->name);
}

/* The kernel takes our events off a process that execs a setuid program, and calls that an exit. */
static bool is_privileged_exec(const Session *session, const Process *process)
{
    if (!procfs_is_alive(process->pid))
        return false;
    uint32_t parent = procfs_parent(process->pid); /* the pid may be a stranger's by now */
    return parent == (uint32_t)getpid() || tasks_find_process(&session->tasks, parent);
}

static void note_privileged_exec(Session *session, Thread *thread, int64_t time_ns)
{
    Process *process = thread->process;
    cpu_ledger_close(&session->cpu, thread, time_ns);
    if (!process->is_loading) {
        g_autofree char *name = procfs_thread_name(process->pid, process->pid);
        tasks_exec(&session->tasks, process, name ? name : "", time_ns);
    }
    process->is_detached = session->missed_tasks = true;
    session_check_agent(session, process);
}

static void on_task_exit(Session *session, const PerfRecord *record)
{
    Thread *thread = thread_of(session, record);
    if (!thread)
        return;
    Process *process = thread->process;
    if (g_hash_table_size(process->threads) > 1)
        tasks_end_thread(&session->tasks, thread, record->time_ns);
    else if (is_privileged_exec(session, process))
        note_privileged_exec(session, thread, record->time_ns);
    else
        tasks_end_process(&session->tasks, process, record->time_ns);
}

static void on_switch(Session *session, const PerfRecord *record)
{
    Thread *thread = thread_of(session, record);
    if (!thread)
        return;
    if (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT)
        cpu_ledger_switch_out(&session->cpu, thread, record->time_ns);
    else
        cpu_ledger_switch_in(&session->cpu, thread, record->ring->cpu, record->time_ns);
}

void perf_record_handle(Session *session, SampleUnwinder *unwinder, PerfRecord *record)
{
    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        on_sample(session, unwinder, record);
        break;
    case PERF_RECORD_SWITCH:
        on_switch(session, record);
        break;
    case PERF_RECORD_MMAP2:
        on_mapping(session, record);
        break;
    case PERF_RECORD_COMM:
        on_name(session, record);
        break;
    case PERF_RECORD_FORK:
        on_fork(session, record);
        break;
    case PERF_RECORD_EXIT:
        on_task_exit(session, record);
        break;
    case PERF_RECORD_THROTTLE:
        journal_warn(
            &session->journal, SUBJECT_CPU,
            "the kernel throttled sampling, so some CPU time is missing: lower --frequency");
        break;
    default:
        break;
    }
}
