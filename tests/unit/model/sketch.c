#include "sketch.h"

static Line parse_line(Profile *profile, char *text, MappingId mapping, uint32_t number)
{
    Function function = {.mapping = mapping};
    function.name = profile_add_text(profile, strsep(&text, "@"));
    function.file = profile_add_text(profile, text ? text : "/src/demo.c");
    return (Line){profile_add_function(profile, function), (int32_t)number, 0};
}

/* Addresses count from 1 in the order of first sight, and lines from 1 along each chain. */
static void add_location(Profile *profile, char *frame)
{
    bool is_label = frame[0] == '[' && !strchr(frame, '!');
    const char *module = is_label ? frame : "/bin/demo";
    if (strchr(frame, '!'))
        module = strsep(&frame, "!");
    Mapping mapping = {.path = profile_add_text(profile, module)};

    g_auto(GStrv) chain = g_strsplit(strsep(&frame, "#"), "+", -1);
    Location location = {is_label ? 0 : profile->locations.count + 1,
                         profile_add_mapping(profile, mapping),
                         .lines = {(uint32_t)profile->lines.count, g_strv_length(chain)}};
    for (uint32_t i = location.lines.count; i-- > 0;)
        vec_push(&profile->lines, parse_line(profile, chain[i], location.mapping, i + 1));
    vec_push(&profile->locations, location);
}

Profile *sketch_profile(const SketchSample *samples)
{
    Profile *profile = profile_new();
    ValueType type = {.name = profile_add_text(profile, "samples")};
    type.unit = profile_add_text(profile, "count");
    vec_push(&profile->types, type);

    g_auto(Interner) known = {0};
    for (; samples->stack; samples++) {
        g_autofree char *text = g_strdup(samples->stack);
        g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(LocationId));
        for (char *rest = text; rest;) {
            char *frame = strsep(&rest, ";");
            bool added;
            LocationId id = {interner_add_string(&known, frame, &added)};
            if (added)
                add_location(profile, frame);
            g_array_append_val(ids, id);
        }
        vec_push(&profile->samples, (Sample){.stack = {(uint32_t)profile->stacks.count, ids->len}});
        vec_push(&profile->values, (Estimate){.value = samples->value});
        for (unsigned i = ids->len; i-- > 0;)
            vec_push(&profile->stacks, g_array_index(ids, LocationId, i));
    }
    return profile;
}
