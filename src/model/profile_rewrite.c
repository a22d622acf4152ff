#include "model/profile_rewrite.h"

#include "base/text.h"

#include <inttypes.h>

void profile_keep_samples(Profile *profile,
                          bool (*keeps)(Profile *profile, Sample *sample, void *context),
                          void *context)
{
    size_t kept = 0, width = profile->types.count;
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (!keeps(profile, &profile->samples.items[i], context))
            continue;
        for (size_t j = 0; j < width; j++)
            profile->values.items[kept * width + j] = profile->values.items[i * width + j];
        profile->samples.items[kept++] = profile->samples.items[i];
    }
    profile->samples.count = kept;
    profile->values.count = kept * width;
}

void profile_remove_frames(Profile *profile, const bool *is_removed)
{
    g_autofree LocationId *old = g_steal_pointer(&profile->stacks.items);
    vec_clear(&profile->stacks);
    g_auto(Interner) old_spans = {0};
    g_auto(Arena) scratch = {0};
    Span *new_spans = arena_new(&scratch, Span, profile->samples.count);
    vec_each (sample, &profile->samples) {
        bool added;
        Span stack = sample->stack;
        Span *span = &new_spans[interner_add(&old_spans, &stack, sizeof stack, &added)];
        if (added) {
            span->first = (uint32_t)profile->stacks.count;
            for (uint32_t i = 0; i < stack.count; i++) {
                if (!is_removed[old[stack.first + i].index])
                    vec_push(&profile->stacks, old[stack.first + i]);
            }
            span->count = (uint32_t)profile->stacks.count - span->first;
        }
        sample->stack = *span;
    }
}

Span profile_keep_lines(Profile *profile, Span lines,
                        bool (*keeps)(const Profile *profile, const Function *function,
                                      void *context),
                        void *context)
{
    size_t first = profile->lines.count;
    for (uint32_t i = 0; i < lines.count; i++) {
        Line line = profile->lines.items[lines.first + i];
        if (keeps(profile, &profile->functions.items[line.function.index], context))
            vec_push(&profile->lines, line);
    }
    Span kept = {(uint32_t)first, (uint32_t)(profile->lines.count - first)};
    if (kept.count < lines.count)
        return kept;
    profile->lines.count = first;
    return lines;
}

static FunctionId add_function(Profile *profile, TextId name, TextId file)
{
    return profile_add_function(profile, (Function){name, .file = file, .mapping = MAPPING_NONE});
}

static Span add_line(Profile *profile, FunctionId function)
{
    vec_push(&profile->lines, (Line){.function = function});
    return (Span){(uint32_t)profile->lines.count - 1, 1};
}

LocationId profile_add_named_frame(Profile *profile, TextId name, TextId file)
{
    Span lines = add_line(profile, add_function(profile, name, file));
    vec_push(&profile->locations, (Location){.mapping = MAPPING_NONE, .lines = lines});
    return (LocationId){(uint32_t)profile->locations.count - 1};
}

Span profile_add_named_stack(Profile *profile, const char *name)
{
    LocationId frame =
        profile_add_named_frame(profile, profile_add_text(profile, name), (TextId){0});
    vec_push(&profile->stacks, frame);
    return (Span){(uint32_t)profile->stacks.count - 1, 1};
}

void profile_drop_inlines(Profile *profile, bool keeps_columns)
{
    vec_each (location, &profile->locations) {
        if (!location->lines.count)
            continue;
        location->lines = (Span){location->lines.first + location->lines.count - 1, 1};
        if (!keeps_columns)
            profile->lines.items[location->lines.first].column = 0;
    }
    vec_each (mapping, &profile->mappings)
        mapping->flags &= ~(uint64_t)MAPPING_HAS_INLINES;
}

uint64_t profile_file_address(const Profile *profile, const Location *location)
{
    const Mapping *mapping = profile_mapping(profile, location->mapping);
    if (!mapping->path.index || location->address < mapping->start)
        return location->address;
    return location->address - mapping->start + mapping->file_offset;
}

static TextId name_address(Profile *profile, const Location *location)
{
    const char *file =
        text_basename(profile_text(profile, profile_mapping(profile, location->mapping)->path));
    if (!*file && !location->address)
        return profile_add_text(profile, LABEL_NO_NAME);
    g_autofree char *name = g_strdup_printf("%s%s0x%" PRIx64, file, *file ? "+" : "",
                                            profile_file_address(profile, location));
    return profile_add_text(profile, name);
}

static void name_location(Profile *profile, Location *location)
{
    if (!location->lines.count) {
        TextId name = name_address(profile, location);
        location->lines = add_line(profile, add_function(profile, name, (TextId){0}));
    }
    for (uint32_t i = 0; i < location->lines.count; i++) {
        Line *line = &profile->lines.items[location->lines.first + i];
        Function function = profile->functions.items[line->function.index];
        if (function.name.index)
            continue;
        function.name =
            function.system_name.index ? function.system_name : name_address(profile, location);
        line->function = profile_add_function(profile, function);
    }
}

bool *profile_used_locations(Arena *arena, const Profile *profile)
{
    bool *is_used = arena_new(arena, bool, profile->locations.count);
    vec_each (sample, &profile->samples) {
        for (uint32_t i = 0; i < sample->stack.count; i++)
            is_used[profile->stacks.items[sample->stack.first + i].index] = true;
    }
    return is_used;
}

void profile_name_everything(Profile *profile)
{
    g_auto(Arena) scratch = {0};
    bool *is_used = profile_used_locations(&scratch, profile);
    for (size_t i = 0; i < profile->locations.count; i++) {
        if (is_used[i])
            name_location(profile, &profile->locations.items[i]);
    }

    Span stand_in = {0};
    vec_each (sample, &profile->samples) {
        if (sample->stack.count)
            continue;
        if (!stand_in.count)
            stand_in = profile_add_named_stack(profile, LABEL_NO_STACK);
        sample->stack = stand_in;
    }
}
