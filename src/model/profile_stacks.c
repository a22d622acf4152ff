#include "model/profile_stacks.h"

ProfileStacks profile_stacks_new(Profile *profile, const StackTable *table, Arena *scratch)
{
    ProfileStacks stacks = {profile, table, .nodes = table->stacks.items};
    stacks.locations = arena_new(scratch, uint32_t, table->frames.count + 1);
    stacks.spans = arena_new(scratch, Span, table->stacks.count + 1);
    return stacks;
}

MappingId profile_stacks_add_mapping(Profile *profile, const Module *module)
{
    return profile_add_mapping(
        profile,
        (Mapping){profile_add_text(profile, module->path),
                  profile_add_text(profile, module->build_id),
                  .flags = MAPPING_HAS_ALL | (module->kind == MODULE_ELF ? MAPPING_IS_LINKED : 0)});
}

static LocationId add_location(ProfileStacks *stacks, FrameId id)
{
    uint32_t *known = &stacks->locations[id.index];
    if (*known)
        return (LocationId){*known - 1};

    Profile *profile = stacks->profile;
    const StackTable *table = stacks->table;
    const Frame *frame = stack_table_frame(table, id);
    MappingId mapping = profile_stacks_add_mapping(profile, &table->modules.items[frame->module]);
    Span lines = {(uint32_t)profile->lines.count, frame->symbol_count};
    for (uint32_t i = 0; i < frame->symbol_count; i++) {
        const FrameSymbol *symbol = &table->symbols.items[frame->first_symbol + i];
        Function function = {.start_line = (int32_t)symbol->function_line, .mapping = mapping};
        function.name = profile_add_text(profile, symbol->function);
        function.system_name = profile_add_text(profile, symbol->system_name);
        function.file = profile_add_text(profile, symbol->file);
        vec_push(&profile->lines,
                 (Line){profile_add_function(profile, function), (int32_t)symbol->line, 0});
    }
    vec_push(&profile->locations, (Location){frame->address, mapping, lines, false});
    *known = (uint32_t)profile->locations.count;
    return (LocationId){*known - 1};
}

Span profile_stacks_add(ProfileStacks *stacks, StackId id)
{
    Span *span = &stacks->spans[id.index];
    if (span->count)
        return *span;

    Profile *profile = stacks->profile;
    span->first = (uint32_t)profile->stacks.count;
    while (id.index) {
        TraceStack node = stacks->nodes[id.index - 1];
        if (!span->count || !stack_table_is_passage(stacks->table, node.frame)) {
            vec_push(&profile->stacks, add_location(stacks, node.frame));
            span->count++;
        }
        id = node.callers;
    }
    return *span;
}
