#include "record/module_sweep.h"

#include "base/units.h"
#include "channel/stamp.h"
#include "record/procfs.h"

#include <malloc.h>

static const int64_t INTERVAL_NS = 5 * NS_PER_SECOND;

enum {
    MANY_FILES = 64, /* opening these brings the next sweep forward */
    PROCESSES_CHECKED = 8,
    CHECK_SHARE = 5000, /* of a core: a process can have tens of thousands of mappings */
};

/* Code may have been moved to huge pages, or be closed to execution for a moment. */
static bool shows(const ProcfsMapping *line, const Mapping *mapping)
{
    return line->end > mapping->start &&
           (line->is_executable || g_str_has_prefix(line->path, mapping->module->path));
}

/* Nobody reports an unmapping. /proc is ahead of the events that we have handled, so a mapping goes
 * only when it is missed for the second time. */
static void drop_unmapped(Process *process)
{
    g_autofree char *maps = procfs_maps(process->pid);
    char *rest = maps;
    ProcfsMapping line;
    bool has_line = procfs_next_mapping(&rest, &line);
    if (!has_line)
        return;

    AddressSpace *space = &process->space;
    for (size_t i = 0; i < space->mappings.count;) {
        Mapping *mapping = &space->mappings.items[i];
        const Module *module = mapping->module;
        while (has_line && module && line.start < mapping->end && !shows(&line, mapping))
            has_line = procfs_next_mapping(&rest, &line);

        bool is_missing = module && !(has_line && line.start < mapping->end);
        if (is_missing && mapping->was_missed) {
            address_space_remove(space, i);
        } else {
            mapping->was_missed = is_missing;
            i++;
        }
    }
}

static void mark_modules(const Process *process)
{
    if (process->memory_module)
        process->memory_module->is_mapped = true;
    vec_each (mapping, &process->space.mappings) {
        if (mapping->module)
            mapping->module->is_mapped = true;
    }
}

static void check_some_processes(ModuleSweep *sweep, Tasks *tasks)
{
    uint64_t start_ns = stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint32_t turn = 0;
    tasks_each (Process, process, tasks->processes) {
        if (turn++ - sweep->next_turn < PROCESSES_CHECKED)
            drop_unmapped(process);
    }
    sweep->next_turn += PROCESSES_CHECKED;
    if (sweep->next_turn >= turn)
        sweep->next_turn = 0;
    int64_t cost_ns = (int64_t)(stamp_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    sweep->check_due_ns = tasks->journal->time.horizon_ns + cost_ns * CHECK_SHARE;
}

void module_sweep_run(ModuleSweep *sweep, Tasks *tasks)
{
    Journal *journal = tasks->journal;
    int64_t now_ns = journal->time.horizon_ns;
    uint32_t opened = modules_opened(journal->modules);
    bool is_pressing = opened - sweep->last_opened >= MANY_FILES;
    if (now_ns - sweep->last_ns < INTERVAL_NS && !is_pressing)
        return;
    sweep->last_ns = now_ns;
    sweep->last_opened = opened;

    if (is_pressing || now_ns >= sweep->check_due_ns)
        check_some_processes(sweep, tasks);
    tasks_each (Process, process, tasks->processes)
        mark_modules(process);
    if (modules_release(journal->modules, journal->segment, now_ns))
        malloc_trim(0);
}
