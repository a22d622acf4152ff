#include "record/memory_probe.h"

#include "base/units.h"
#include "record/procfs.h"

static const int64_t PATIENCE_NS = 2 * NS_PER_MS;

static void read_a_byte(void *job)
{
    const MemoryProbe *probe = job;
    char byte;
    procfs_read_memory(probe->tid, probe->address, &byte, 1);
}

bool memory_probe_passes(MemoryProbe *probe, uint32_t tid, uint64_t address)
{
    if (!probe->worker)
        probe->worker = worker_new(read_a_byte);
    if (probe->is_stuck && !worker_take_back(probe->worker, 0))
        return false;
    probe->tid = tid;
    probe->address = address;
    worker_give(probe->worker, probe);
    probe->is_stuck = !worker_take_back(probe->worker, PATIENCE_NS);
    return !probe->is_stuck;
}

void memory_probe_clear(MemoryProbe *probe)
{
    g_clear_pointer(&probe->worker, worker_free);
}
