#include "model/main_program.h"

static bool is_executable(const Module *module)
{
    return module->kind == MODULE_ELF && module->path[0] == '/' &&
           !strstr(strrchr(module->path, '/'), ".so");
}

/* By stack: the index plus one of its outermost executable, or 0. Callers precede their callees. */
static uint32_t *find_programs(const StackTable *table, Arena *scratch)
{
    bool *executable = arena_new(scratch, bool, table->modules.count);
    for (size_t i = 0; i < table->modules.count; i++)
        executable[i] = is_executable(&table->modules.items[i]);

    uint32_t *programs = arena_new(scratch, uint32_t, table->stacks.count + 1);
    for (size_t i = 1; i <= table->stacks.count; i++) {
        TraceStack node = table->stacks.items[i - 1];
        uint32_t module = stack_table_frame(table, node.frame)->module;
        programs[i] = programs[node.callers.index];
        if (!programs[i] && executable[module])
            programs[i] = module + 1;
    }
    return programs;
}

const Module *main_program_find(const Selection *selection)
{
    Recording *recording = selection->recording;
    const StackTable *table = &recording->stacks;
    g_auto(Arena) scratch = {0};
    const uint32_t *programs = find_programs(table, &scratch);

    /* A stack weighs a nanosecond, which only settles ties. */
    double *weights = arena_new(&scratch, double, table->modules.count + 1);
    for (size_t i = 1; i <= table->stacks.count; i++)
        weights[programs[i]]++;
    const EventSums *sums = recording_cpu_sums(recording, selection->from_ns, selection->to_ns);
    vec_each (sum, sums) {
        Origin origin = recording_origin(recording, (OriginId){sum->key});
        if (selection_has_thread(selection, origin.thread))
            weights[programs[origin.stack.index]] += (double)sum->value.value;
    }

    const Module *heaviest = NULL;
    double most = -1;
    for (size_t i = 0; i < table->modules.count; i++) {
        if (weights[i + 1] > most && is_executable(&table->modules.items[i])) {
            heaviest = &table->modules.items[i];
            most = weights[i + 1];
        }
    }
    return heaviest;
}
