#include "record/ticker.h"

#include "record/procfs.h"

#include <unistd.h>

enum {
    CROWD = 16
};

/* Only the kernel can change the memory of a process that has not run, and then RSS shows it.
 * Asking for these two costs a third of a reading. */
static bool is_unchanged(Process *process)
{
    int64_t cpu_ns = 0;
    procfs_cpu_time(process->pid, &cpu_ns);
    bool has_slept = cpu_ns && cpu_ns == process->reading.cpu_ns;
    process->reading.cpu_ns = cpu_ns;
    return has_slept && process->reading.rss_bytes &&
           procfs_rss_bytes(process->pid) == process->reading.rss_bytes;
}

static void read_process(const Tasks *tasks, Process *process, int64_t time_ns)
{
    Journal *journal = tasks->journal;
    ProcfsMemory memory = process->reading.memory;
    if (g_hash_table_size(tasks->processes) <= CROWD || !is_unchanged(process)) {
        process->reading.rss_bytes = 0;
        if (!procfs_memory(process->pid, &memory))
            return;
        process->reading.memory = memory;
        process->reading.rss_bytes =
            memory.anonymous_bytes + memory.file_bytes + memory.shared_bytes;
    }
    journal_write(journal, TRACE_MEMORY,
                  .memory = {process->key, time_ns, memory.anonymous_bytes, memory.file_bytes,
                             memory.shared_bytes, memory.swap_bytes, memory.peak_rss_bytes,
                             memory.thread_count,
                             MAX(process->threads_started, memory.thread_count)});
}

void ticker_tick(Ticker *ticker, unsigned reasons, int64_t time_ns)
{
    Journal *journal = ticker->tasks->journal;
    time_ns = ticker->last_ns = MAX(time_ns, ticker->last_ns);
    if (ticker->settings->memory_interval_ns) {
        tasks_each (Process, process, ticker->tasks->processes)
            read_process(ticker->tasks, process, time_ns);
    }

    const TraceTables *tables = &journal->tables;
    journal_write(
        journal, TRACE_TICK,
        .tick = {time_ns, reasons, interner_count(&tables->stacks),
                 interner_size_bytes(&tables->stacks) + interner_size_bytes(&tables->frames),
                 procfs_rss_bytes((uint32_t)getpid())});
    ticker->wants_flush |= reasons != TICK_MEMORY;
}

/* Moments that we were too busy for are left out, and the rest stay on the grid. */
static bool has_passed(int64_t *due_ns, uint64_t interval_ns, int64_t now_ns)
{
    if (now_ns < *due_ns)
        return false;
    *due_ns =
        interval_ns ? now_ns - now_ns % (int64_t)interval_ns + (int64_t)interval_ns : TIME_NEVER;
    return interval_ns;
}

unsigned ticker_run(Ticker *ticker)
{
    bool is_first = !ticker->memory_due_ns;
    int64_t now_ns = is_first ? 0 : ticker->tasks->journal->time.horizon_ns;
    unsigned reasons = is_first ? TICK_START : 0;
    if (has_passed(&ticker->memory_due_ns, ticker->settings->memory_interval_ns, now_ns))
        reasons |= TICK_MEMORY;
    if (has_passed(&ticker->stats_due_ns, ticker->settings->stats_interval_ns, now_ns))
        reasons |= TICK_STATS;
    if (reasons)
        ticker_tick(ticker, reasons, now_ns);
    return reasons;
}

int64_t ticker_due_ns(const Ticker *ticker)
{
    return MIN(ticker->memory_due_ns, ticker->stats_due_ns);
}
