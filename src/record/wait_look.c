#include "record/wait_look.h"

#include "record/process_scan.h"
#include "record/procfs.h"
#include "record/script_log.h"
#include "record/wait_cause.h"

#include <errno.h>

static LookOutcome refuse(Session *session, Process *process)
{
    bool is_yama =
        procfs_kernel_setting("yama/ptrace_scope", 0) > (session->settings.is_attached ? 0 : 1);
    journal_warn(&session->journal, SUBJECT_WAIT, "waits in %s have no stacks or causes: %s",
                 process->executable ? process->executable : process->command,
                 is_yama ? "Yama forbids reading it (kernel.yama.ptrace_scope; see `sonde doctor`)"
                         : "this user may not read it, because it has changed its user or made "
                           "itself undumpable");
    return LOOK_REFUSED;
}

/* The line is "running", or "-1 SP PC", or the call's number, six arguments, SP and PC. */
static bool parse(char *line, SystemCall *call, UnwindRegisters *registers)
{
    char *rest;
    *call = (SystemCall){.number = strtoll(line, &rest, 10)};
    if (rest == line)
        return false;
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++)
        call->arguments[i] = strtoull(rest, &rest, 16);

    *registers = (UnwindRegisters){.known = 1 << UNWIND_REGISTER_SP | 1 << UNWIND_REGISTER_PC};
    registers->value[UNWIND_REGISTER_SP] = strtoull(rest, &rest, 16);
    registers->value[UNWIND_REGISTER_PC] = strtoull(rest, &rest, 16);
    for (size_t i = 0; call->number >= 0 && i < G_N_ELEMENTS(call->arguments); i++) {
        registers->value[WAIT_ARGUMENT_REGISTERS[i]] = call->arguments[i];
        registers->known |= 1U << WAIT_ARGUMENT_REGISTERS[i];
    }
    return registers->value[UNWIND_REGISTER_PC] != 0;
}

LookOutcome wait_look(Session *session, Thread *thread, Sighting *sighting)
{
    Process *process = thread->process;
    *sighting = (Sighting){0};
    char line[256];
    if (!procfs_read_thread_file(process->pid, thread->tid, "syscall", line, sizeof line)) {
        /* The files of a task that is exiting turn to root's. */
        bool is_refusal = (errno == EPERM || errno == EACCES) && procfs_is_alive(thread->tid);
        return is_refusal ? refuse(session, process) : LOOK_TOO_LATE;
    }

    SystemCall call;
    UnwindRegisters registers;
    if (!parse(line, &call, &registers))
        return LOOK_TOO_LATE;
    bool is_crowded = session->waits.runnable_count + session->waits.unseen.length > WAIT_CROWD;
    if (is_crowded && !memory_probe_passes(&session->memory_probe, thread->tid,
                                           registers.value[UNWIND_REGISTER_SP]))
        return LOOK_TOO_LATE;
    /* Without the kernel's reports, we learn of new code only by asking. */
    if (!session->kernel_reports_tasks &&
        !address_space_find(&process->space, registers.value[UNWIND_REGISTER_PC]))
        process_scan_mappings(session, process);
    sighting->stack = sighting->user_stack = script_log_mix(
        session, thread, sample_unwinder_run_blocked(session->unwinder, thread, &registers));
    wait_cause_find(&session->journal, thread, &call, sighting);
    sighting->time_ns = timebase_now(&session->journal.time);
    return LOOK_DONE;
}
