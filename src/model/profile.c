#include "model/profile.h"

Profile *profile_new(void)
{
    Profile *profile = g_new0(Profile, 1);
    profile_add_text(profile, "");
    return profile;
}

static void copy_keys(Interner *keys)
{
    const Interner original = *keys;
    *keys = (Interner){0};
    vec_each (key, &original.keys)
        interner_add(keys, key->bytes, key->size, NULL);
}

#define copy_items(vec)                                                           \
    ((vec)->items = g_memdup2((vec)->items, (vec)->count * sizeof *(vec)->items), \
     (vec)->capacity = (vec)->count)

Profile *profile_copy(const Profile *profile)
{
    Profile *copy = g_memdup2(profile, sizeof *profile);
    copy->notes = (Notes){0};
    notes_add_all(&copy->notes, &profile->notes);
    copy_items(&copy->types);
    copy_items(&copy->comments);
    copy_items(&copy->mappings);
    copy_items(&copy->functions);
    copy_items(&copy->lines);
    copy_items(&copy->locations);
    copy_items(&copy->stacks);
    copy_items(&copy->labels);
    copy_items(&copy->samples);
    copy_items(&copy->values);
    copy_keys(&copy->texts);
    copy_keys(&copy->mapping_keys);
    copy_keys(&copy->function_keys);
    return copy;
}

void profile_free(Profile *profile)
{
    vec_clear(&profile->types);
    notes_clear(&profile->notes);
    vec_clear(&profile->comments);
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

const Mapping *profile_mapping(const Profile *profile, MappingId id)
{
    static const Mapping NONE;
    return id.index == MAPPING_NONE.index ? &NONE : &profile->mappings.items[id.index];
}

size_t profile_default_type(const Profile *profile)
{
    for (size_t i = 0; profile->default_type.index && i < profile->types.count; i++) {
        if (profile->types.items[i].name.index == profile->default_type.index)
            return i;
    }
    return profile->types.count - 1;
}

static bool has_label(const Profile *profile, const Sample *sample, uint32_t key)
{
    for (uint32_t i = 0; i < sample->labels.count; i++) {
        if (profile->labels.items[sample->labels.first + i].key.index == key)
            return true;
    }
    return false;
}

ProfileWhole profile_whole(const Profile *profile)
{
    if (profile->has_whole)
        return profile->whole;
    uint32_t base_key;
    bool has_base =
        interner_find(&profile->texts, PROFILE_BASE_LABEL, strlen(PROFILE_BASE_LABEL), &base_key);
    Estimate values[2] = {0}, counts[2] = {0}; /* of all, and of the base */
    vec_each (sample, &profile->samples) {
        int64_t value = MAX(profile_value(profile, sample).value, -INT64_MAX);
        for (int i = 0; i < 1 + (has_base && has_label(profile, sample, base_key)); i++) {
            estimate_add(&values[i], (Estimate){.value = ABS(value)});
            estimate_add(&counts[i], (Estimate){.value = profile_divisor(profile, sample)});
        }
    }
    int which = values[1].value > 0;
    return (ProfileWhole){values[which].value, counts[which].value};
}

void profile_fix_whole(Profile *profile)
{
    profile->whole = profile_whole(profile);
    profile->has_whole = true;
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
