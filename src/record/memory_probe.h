/* Finds out whether a process's memory can be read without a long wait.
 *
 * A read takes the lock on its mappings and cannot be interrupted. Among many busy threads, one
 * that holds the lock may go without a CPU for tenths of a second, and meanwhile the rings would
 * overflow. So another thread tries first. All zeroes is a probe that has not been used. */
#pragma once

#include "record/worker.h"

typedef struct {
    Worker *worker;
    bool is_stuck; /* on an earlier read */
    uint32_t tid;
    uint64_t address;
} MemoryProbe;

/* Waits for at most a millisecond or two. */
bool memory_probe_passes(MemoryProbe *probe, uint32_t tid, uint64_t address);

void memory_probe_clear(MemoryProbe *probe);
