/* Decides how much CPU time each sample stands for, so that totals are those really used.
 *
 * Context switches give each thread's exact time on a CPU. That time is owed to the trace until a
 * sample or a label pays for it:
 *
 * - Where the kernel can be sampled, a sample pays all that its thread owes.
 * - Otherwise the clock still ticks in the kernel, and only those ticks give no sample. A sample
 *   pays one period, and whole periods left over are [system]. Each CPU has its own clock and so
 *   its own account.
 * - Time that a hypervisor takes from a running thread looks the same, and is not the thread's. So
 *   [system] is never more than the scheduler's own count leaves room for.
 * - What a thread owes at its end is [unsampled], and time behind a full ring is [lost]. */
#pragma once

#include "record/tasks.h"

typedef struct {
    int64_t samples_lost_until_ns;
    int64_t switches_lost_until_ns;
    ThreadKey last_left; /* the last of our threads to be switched out, and when */
    int64_t last_left_ns;
} CpuState;

typedef struct {
    Journal *journal;
    CpuSource source;
    int64_t period_ns;
    VEC(CpuState) cpus;
    VEC(Thread *) in_system; /* those with system time in this round */
    int64_t total_ns;        /* written to the trace */
    int64_t overpaid_ns;     /* by threads that ended with more samples than time */
} CpuLedger;

void cpu_ledger_init(CpuLedger *ledger, Journal *journal, CpuSource source, int64_t period_ns,
                     uint32_t cpu_count);
void cpu_ledger_clear(CpuLedger *ledger);

void cpu_ledger_switch_in(CpuLedger *ledger, Thread *thread, uint32_t cpu, int64_t time_ns);
void cpu_ledger_switch_out(CpuLedger *ledger, Thread *thread, int64_t time_ns);
void cpu_ledger_sample(CpuLedger *ledger, Thread *thread, uint32_t cpu, StackId stack,
                       int64_t time_ns);

/* Finds the system time of a thread that stays in the kernel, with no sample and no switch. */
void cpu_ledger_update(CpuLedger *ledger, Thread *thread, int64_t time_ns);

/* Writes the round's system time. Must come before tasks_sweep(). */
void cpu_ledger_end_round(CpuLedger *ledger);

void cpu_ledger_close(CpuLedger *ledger, Thread *thread, int64_t time_ns);

/* A runtime's frames are only in the stacks of the agent's timer. After one that `is_woven`, the
 * thread's time is held back, and goes to the stack of the next tick, or else to [unsampled]. */
void cpu_ledger_tick(CpuLedger *ledger, Thread *thread, StackId stack, bool is_woven,
                     int64_t time_ns);

/* Writes time that was measured in some other way. `count` is the number of samples. */
void cpu_ledger_write(CpuLedger *ledger, Thread *thread, StackId stack, uint32_t count,
                      int64_t cpu_ns, int64_t time_ns);
