#include "record/perf_records.h"

#include "record/mapping_log.h"
#include "record/perf_registers.h"
#include "record/procfs.h"
#include "record/script_log.h"

#include <unistd.h>

static const int64_t LONGEST_SWITCH_NS = 5 * NS_PER_US;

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

static StackId user_stack(Session *session, Process *process, PerfRecord *record)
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
    return sample_unwinder_run(session->unwinder, process, &registers, stack, cursor_left(&copy));
}

/* After an attach, a thread may be watched by two events, one of them inherited. */
static bool is_second_opinion(const Session *session, Thread *thread, const PerfRecord *record)
{
    if (!session->settings.is_attached)
        return false;
    if (!thread->clock.event_ids)
        thread->clock.event_ids = g_new0(uint64_t, session->cpu.cpus.count);
    uint64_t *chosen = &thread->clock.event_ids[record->ring->cpu];
    if (!*chosen)
        *chosen = record->event_id;
    return *chosen != record->event_id;
}

static void on_sample(Session *session, PerfRecord *record)
{
    Thread *thread = ensure_thread(session, record);
    bool is_switch = record->ring->kind == RING_SWITCH_SAMPLES;
    if (!thread || (!is_switch && is_second_opinion(session, thread, record)))
        return;
    Cursor kernel = cursor_take(&record->body, cursor_u64(&record->body) * sizeof(uint64_t));
    StackId user = script_log_mix(session, thread, user_stack(session, thread->process, record));
    StackId stack = stacks_add_kernel(&session->stacks, user, (const uint64_t *)kernel.at,
                                      cursor_left(&kernel) / sizeof(uint64_t));
    if (is_switch) {
        wait_log_note_switch(&session->waits, thread, user, stack, record->time_ns);
        return;
    }
    if (!stack.index)
        stack = journal_label(&session->journal, LABEL_CUT);
    wait_log_note_sample(&session->waits, thread, user, record->time_ns);
    cpu_ledger_sample(&session->cpu, thread, record->ring->cpu, stack, record->time_ns);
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
    Cursor *body = &record->body;
    MappedFile file = {0};
    cursor_u64(body); /* pid and tid */
    file.start = cursor_u64(body);
    file.end = file.start + cursor_u64(body);
    uint64_t offset = cursor_u64(body);
    read_file_identity(record, &file);
    cursor_u64(body); /* protection and flags */
    file.path = cursor_string(body);
    mapping_log_add(&session->journal, thread->process, file, offset, record->time_ns);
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

    /* Two events that watch one creator each report its fork. */
    Process *process = tasks_find_process(tasks, pid);
    if (pid == tid && !(process && record->time_ns - process->start_ns < NS_PER_MS))
        process = tasks_begin_process(tasks, pid, parent_pid, record->time_ns);
    if (!process)
        return;
    Thread *thread = tasks_thread(tasks, process, tid, record->time_ns);
    if (creator)
        tasks_name_thread(tasks, thread, creator->name);
    if (!thread->clock.is_running)
        wait_log_begin(&session->waits, thread, true, record->time_ns);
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
    session_settle_thread(session, thread, time_ns);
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
    CpuState *cpu = &session->cpu.cpus.items[record->ring->cpu];
    if (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
        cpu->last_left = thread->key;
        cpu->last_left_ns = record->time_ns;
        cpu_ledger_switch_out(&session->cpu, thread, record->time_ns);
        if (record->time_ns >= cpu->switches_lost_until_ns)
            wait_log_begin(&session->waits, thread,
                           record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
                           record->time_ns);
        return;
    }
    /* The kernel charges a switch to the thread that comes in. We see its start only when the one
     * that went out was ours too. */
    bool is_handover = cpu->last_left.number != thread->key.number &&
                       record->time_ns - cpu->last_left_ns < LONGEST_SWITCH_NS;
    int64_t time_ns = is_handover ? cpu->last_left_ns : record->time_ns;
    wait_log_end(&session->waits, thread, time_ns);
    if (session->cpu.source != CPU_SOURCE_NONE)
        cpu_ledger_switch_in(&session->cpu, thread, record->ring->cpu, time_ns);
}

void perf_record_handle(Session *session, PerfRecord *record)
{
    switch (record->header.type) {
    case PERF_RECORD_SAMPLE:
        if (!session->is_paused)
            on_sample(session, record);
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
