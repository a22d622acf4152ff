#include "record/stacks.h"

#include <linux/perf_event.h>

enum {
    STEP_BITS = 14,
    STEP_COUNT = 1 << STEP_BITS
};

struct StackStep {
    uint64_t address;
    StackId callers;
    uint32_t space_version;
    StackId stack;
};

void stacks_init(StackBuilder *builder, Journal *journal)
{
    *builder = (StackBuilder){.journal = journal, .steps = g_new0(StackStep, STEP_COUNT)};
}

void stacks_clear(StackBuilder *builder)
{
    g_free(builder->steps);
}

static FrameId frame_at(Journal *journal, Process *process, uint64_t address)
{
    const Mapping *mapping = address_space_find(&process->space, address);
    if (mapping && mapping->module)
        return journal_frame(journal, mapping->module, address - mapping->bias);

    if (!process->memory_module)
        process->memory_module =
            modules_new_memory(journal->modules, process->pid, process->began_unix_ns);
    return journal_frame(journal, process->memory_module, address);
}

StackId stacks_add_address(StackBuilder *builder, Process *process, StackId callers,
                           uint64_t address)
{
    FrameId frame = frame_at(builder->journal, process, address);
    return trace_intern_stack(&builder->journal->tables, callers, frame);
}

StackId *stacks_step(StackBuilder *builder, const Process *process, StackId callers, uint64_t word)
{
    if (G_UNLIKELY(builder->segment != builder->journal->segment)) {
        builder->segment = builder->journal->segment;
        memset(builder->steps, 0, STEP_COUNT * sizeof *builder->steps);
    }
    uint32_t version = process->space.version;
    uint64_t hash = (word ^ (uint64_t)callers.index << 24) * UINT64_C(0x9e3779b97f4a7c15);
    StackStep *step = &builder->steps[hash >> (64 - STEP_BITS)];
    if (step->address != word || step->callers.index != callers.index ||
        step->space_version != version)
        *step = (StackStep){word, callers, version, {0}};
    return &step->stack;
}

StackId stacks_of_user(StackBuilder *builder, Process *process, const uint64_t *addresses,
                       size_t count, bool is_cut)
{
    StackId stack = is_cut ? journal_label(builder->journal, LABEL_CUT) : (StackId){0};
    while (count--) {
        uint64_t address = addresses[count];
        StackId *known = stacks_step(builder, process, stack, address);
        if (!known->index)
            *known = stacks_add_address(builder, process, stack, address);
        stack = *known;
    }
    return stack;
}

static bool is_marker(uint64_t address)
{
    return address >= (uint64_t)PERF_CONTEXT_MAX;
}

StackId stacks_add_kernel(StackBuilder *builder, StackId callers, const uint64_t *addresses,
                          size_t count)
{
    Journal *journal = builder->journal;
    while (count--) {
        if (is_marker(addresses[count]))
            continue;
        bool is_return = count > 0 && !is_marker(addresses[count - 1]);
        FrameId frame =
            journal_frame(journal, modules_kernel(journal->modules), addresses[count] - is_return);
        callers = trace_intern_stack(&journal->tables, callers, frame);
    }
    return callers;
}
