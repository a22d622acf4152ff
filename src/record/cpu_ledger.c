#include "record/cpu_ledger.h"

#include "base/units.h"
#include "record/procfs.h"

/* How late a tick of the software clock may be before we take it that the hypervisor had the CPU.
 */
static const int64_t TICK_SLACK_NS = 250 * NS_PER_US;

/* The scheduler's count for a running thread is as old as its last tick. */
static const int64_t COUNT_LAG_NS = 4 * NS_PER_MS;

/* A thread that runs for this long without a tick has blocked the signal. */
static const int64_t LONGEST_HOLD_NS = 250 * NS_PER_MS;

void cpu_ledger_init(CpuLedger *ledger, Journal *journal, CpuSource source, int64_t period_ns,
                     uint32_t cpu_count)
{
    *ledger = (CpuLedger){.journal = journal, .source = source, .period_ns = period_ns};
    vec_extend_to(&ledger->cpus, cpu_count);
}

void cpu_ledger_clear(CpuLedger *ledger)
{
    vec_clear(&ledger->cpus);
    vec_clear(&ledger->in_system);
}

static void release_held(CpuLedger *ledger, Thread *thread, StackId stack, int64_t time_ns)
{
    uint32_t count = stack.index != 0;
    if (thread->clock.held_ns <= 0)
        return;
    if (!count)
        stack = journal_label(ledger->journal, LABEL_UNSAMPLED);
    journal_write(
        ledger->journal, TRACE_CPU_SAMPLE,
        .cpu_sample = {thread->key, time_ns, stack, count, (uint64_t)thread->clock.held_ns});
    thread->clock.held_ns = 0;
}

void cpu_ledger_write(CpuLedger *ledger, Thread *thread, StackId stack, uint32_t count,
                      int64_t cpu_ns, int64_t time_ns)
{
    if (thread->clock.awaits_tick && thread->clock.held_ns > LONGEST_HOLD_NS) {
        release_held(ledger, thread, stack, time_ns);
        thread->clock.awaits_tick = false;
    }
    if (thread->clock.awaits_tick) {
        thread->clock.held_ns += cpu_ns;
        thread->clock.held_until_ns = time_ns;
    } else {
        journal_write(ledger->journal, TRACE_CPU_SAMPLE,
                      .cpu_sample = {thread->key, time_ns, stack, count, (uint64_t)cpu_ns});
    }
    thread->process->cpu_ns += cpu_ns;
    thread->clock.paid_ns += cpu_ns;
    ledger->total_ns += cpu_ns;
}

static void write_label(CpuLedger *ledger, Thread *thread, const char *label, int64_t cpu_ns,
                        int64_t time_ns)
{
    if (cpu_ns > 0)
        cpu_ledger_write(ledger, thread, journal_label(ledger->journal, label), 0, cpu_ns, time_ns);
}

static size_t account_count(const CpuLedger *ledger)
{
    return ledger->source == CPU_SOURCE_USER_CLOCK ? ledger->cpus.count : 1;
}

static int64_t *account_of(const CpuLedger *ledger, Thread *thread, uint32_t cpu)
{
    if (!thread->clock.owed_ns)
        thread->clock.owed_ns = g_new0(int64_t, account_count(ledger));
    return &thread->clock.owed_ns[cpu % account_count(ledger)];
}

/* Adds the time that the thread has run since we last looked. */
static void accrue(CpuLedger *ledger, Thread *thread, int64_t time_ns)
{
    if (!thread->clock.is_running || time_ns <= thread->clock.since_ns)
        return;
    const CpuState *cpu = &ledger->cpus.items[thread->clock.cpu];
    int64_t seen_from_ns = CLAMP(cpu->samples_lost_until_ns, thread->clock.since_ns, time_ns);
    write_label(ledger, thread, LABEL_LOST, seen_from_ns - thread->clock.since_ns, time_ns);

    int64_t ran_ns = time_ns - seen_from_ns;
    if (ledger->source == CPU_SOURCE_CLOCK)
        ran_ns = MIN(ran_ns, ledger->period_ns + TICK_SLACK_NS);
    *account_of(ledger, thread, thread->clock.cpu) += ran_ns;
    thread->clock.since_ns = time_ns;
}

static void pay_system_time(CpuLedger *ledger, Thread *thread, int64_t time_ns)
{
    int64_t *owed_ns = account_of(ledger, thread, thread->clock.cpu);
    int64_t system_ns = MAX(*owed_ns, 0) / ledger->period_ns * ledger->period_ns;
    *owed_ns -= system_ns;
    if (!system_ns)
        return;
    if (!thread->clock.system_ns)
        vec_push(&ledger->in_system, thread);
    thread->clock.system_ns += system_ns;
    thread->clock.system_until_ns = time_ns;
}

/* Counts are cumulative, so what a small amount gets wrong is put right with the next large one. */
static void write_system_time(CpuLedger *ledger, Thread *thread)
{
    int64_t system_ns = thread->clock.system_ns;
    SchedulerCounts counts;
    if (system_ns > ledger->period_ns &&
        procfs_thread_counts(thread->process->pid, thread->tid, &counts)) {
        int64_t room_ns =
            counts.run_ns + (thread->clock.is_running ? COUNT_LAG_NS : 0) - thread->clock.paid_ns;
        system_ns = MIN(system_ns, room_ns);
    }
    write_label(ledger, thread, LABEL_SYSTEM, system_ns, thread->clock.system_until_ns);
    thread->clock.system_ns = 0;
}

void cpu_ledger_end_round(CpuLedger *ledger)
{
    vec_each (thread, &ledger->in_system)
        write_system_time(ledger, *thread);
    ledger->in_system.count = 0;
}

void cpu_ledger_switch_in(CpuLedger *ledger, Thread *thread, uint32_t cpu, int64_t time_ns)
{
    thread->clock.is_running = time_ns >= ledger->cpus.items[cpu].switches_lost_until_ns;
    thread->clock.cpu = cpu;
    thread->clock.since_ns = time_ns;
}

void cpu_ledger_update(CpuLedger *ledger, Thread *thread, int64_t time_ns)
{
    if (ledger->source != CPU_SOURCE_USER_CLOCK || !thread->clock.is_running)
        return;
    accrue(ledger, thread, time_ns);
    pay_system_time(ledger, thread, time_ns);
}

void cpu_ledger_tick(CpuLedger *ledger, Thread *thread, StackId stack, bool is_woven,
                     int64_t time_ns)
{
    if (thread->clock.awaits_tick) {
        cpu_ledger_update(ledger, thread, time_ns);
        write_system_time(ledger, thread);
        release_held(ledger, thread, stack, time_ns);
    }
    thread->clock.awaits_tick = is_woven;
}

void cpu_ledger_switch_out(CpuLedger *ledger, Thread *thread, int64_t time_ns)
{
    accrue(ledger, thread, time_ns);
    cpu_ledger_update(ledger, thread, time_ns);
    thread->clock.is_running = false;
}

void cpu_ledger_sample(CpuLedger *ledger, Thread *thread, uint32_t cpu, StackId stack,
                       int64_t time_ns)
{
    int64_t paid_ns = ledger->period_ns;
    if (thread->clock.is_running && thread->clock.cpu == cpu) {
        accrue(ledger, thread, time_ns);
        int64_t *owed_ns = account_of(ledger, thread, cpu);
        if (ledger->source != CPU_SOURCE_USER_CLOCK)
            paid_ns = *owed_ns;
        *owed_ns -= paid_ns;
        cpu_ledger_update(ledger, thread, time_ns);
    } else {
        cpu_ledger_switch_in(ledger, thread, cpu, time_ns); /* we missed the real one */
    }
    cpu_ledger_write(ledger, thread, stack, 1, paid_ns, time_ns);
}

/* The kernel may hand one thread's clock on to the next, phase and all. Short threads then get
 * either no sample or a whole period, and only their sum is right. */
void cpu_ledger_close(CpuLedger *ledger, Thread *thread, int64_t time_ns)
{
    cpu_ledger_switch_out(ledger, thread, time_ns);
    write_system_time(ledger, thread);
    if (!thread->clock.owed_ns)
        return;
    int64_t owed_ns = -ledger->overpaid_ns;
    for (size_t i = 0; i < account_count(ledger); i++)
        owed_ns += thread->clock.owed_ns[i];
    g_clear_pointer(&thread->clock.owed_ns, g_free);
    ledger->overpaid_ns = MAX(-owed_ns, 0);
    write_label(ledger, thread, LABEL_UNSAMPLED, owed_ns, time_ns);
}
