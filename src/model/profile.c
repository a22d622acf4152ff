#include "model/profile.h"

Profile *profile_new(void)
{
    Profile *profile = g_new0(Profile, 1);
    profile_add_text(profile, "");
    return profile;
}

void profile_free(Profile *profile)
{
    vec_clear(&profile->types);
    notes_clear(&profile->notes);
    vec_clear(&profile->mappings);
    vec_clear(&profile->functions);
    vec_clear(&profile->lines);
    vec_clear(&profile->locations);
    vec_clear(&profile->stacks);
    vec_clear(&profile->labels);
    vec_clear(&profile->samples);
    vec_clear(&profile->values);
    interner_clear(&profile->texts);
    interner_clear(&profile->mapping_keys);
    interner_clear(&profile->function_keys);
    g_free(profile);
}

TextId profile_add_text(Profile *profile, const char *text)
{
    return (TextId){interner_add_string(&profile->texts, text, NULL)};
}

MappingId profile_add_mapping(Profile *profile, Mapping mapping)
{
    bool added;
    MappingId id = {interner_add(&profile->mapping_keys, &mapping, sizeof mapping, &added)};
    if (added)
        vec_push(&profile->mappings, mapping);
    return id;
}

FunctionId profile_add_function(Profile *profile, Function function)
{
    bool added;
    FunctionId id = {interner_add(&profile->function_keys, &function, sizeof function, &added)};
    if (added)
        vec_push(&profile->functions, function);
    return id;
}

Estimate profile_total(const Profile *profile)
{
    Estimate total = {0};
    vec_each (sample, &profile->samples)
        estimate_add(&total, profile_value(profile, sample));
    if (profile->has_exact_total)
        total.variance = 0;
    return total;
}

Estimate profile_part(const Profile *profile, Estimate sum, Estimate total)
{
    /* Given the total, a part is binomial and not Poisson. */
    if (profile->has_exact_total && total.value)
        sum.variance *= fmax(0, 1 - (double)sum.value / (double)total.value);
    return sum;
}

void profile_expand(const Profile *profile, const Sample *sample, FunctionPath *path)
{
    path->count = 0;
    const LocationId *stack = profile->stacks.items + sample->stack.first;
    for (uint32_t i = 0; i < sample->stack.count; i++) {
        Span lines = profile->locations.items[stack[i].index].lines;
        for (uint32_t j = 0; j < lines.count; j++)
            vec_push(path, profile->lines.items[lines.first + j].function);
    }
}
