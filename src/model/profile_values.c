#include "model/profile_values.h"

#include "base/error.h"
#include "model/value_unit.h"

static const char *type_name(const Profile *profile, size_t type)
{
    return profile_text(profile, profile->types.items[type].name);
}

static char *list_types(const Profile *profile)
{
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < profile->types.count; i++) {
        const char *name = type_name(profile, i);
        g_string_append_printf(list, "%s%s", i ? ", " : "", *name ? name : "(unnamed)");
    }
    return g_string_free(list, FALSE);
}

bool profile_find_type(const Profile *profile, const char *name, size_t *type)
{
    for (size_t i = 0; i < profile->types.count; i++) {
        if (g_str_equal(type_name(profile, i), name)) {
            *type = i;
            return true;
        }
    }
    return false;
}

bool profile_choose(Profile *profile, const char *sample_index, GError **error)
{
    if (!sample_index || !*sample_index) {
        profile->chosen = profile_default_type(profile);
        return true;
    }
    guint64 number;
    if (g_ascii_string_to_unsigned(sample_index, 10, 0, profile->types.count - 1, &number, NULL)) {
        profile->chosen = number;
        return true;
    }
    /* Old heap profiles have only "objects" and "space", which are what is in use. */
    if (profile_find_type(profile, sample_index, &profile->chosen) ||
        (g_str_has_prefix(sample_index, "inuse_") &&
         profile_find_type(profile, sample_index + strlen("inuse_"), &profile->chosen)))
        return true;
    g_autofree char *types = list_types(profile);
    return error_set_usage(error,
                           "the profile has no sample type '%s'; choose from %s, or 0 to %zu",
                           sample_index, types, profile->types.count - 1);
}

static int64_t multiply(int64_t value, double ratio)
{
    double product = (double)value * ratio;
    return fabs(product) < 0x1p63 ? llround(product) : product > 0 ? INT64_MAX : -INT64_MAX;
}

static void scale_type(Profile *profile, size_t type, double ratio)
{
    for (size_t i = type; ratio != 1 && i < profile->values.count; i += profile->types.count) {
        Estimate *value = &profile->values.items[i];
        *value = (Estimate){multiply(value->value, ratio), value->variance * ratio * ratio};
    }
}

typedef VEC(size_t) TypeList;

static void keep_types(Profile *profile, const TypeList *kept)
{
    size_t width = profile->types.count;
    bool is_same = kept->count == width;
    for (size_t i = 0; is_same && i < width; i++)
        is_same = kept->items[i] == i;
    if (is_same)
        return;

    TextId first_name = profile->types.items[kept->items[0]].name;
    g_autofree ValueType *types = g_steal_pointer(&profile->types.items);
    g_autofree Estimate *values = g_steal_pointer(&profile->values.items);
    vec_clear(&profile->types);
    vec_clear(&profile->values);
    vec_each (type, kept)
        vec_push(&profile->types, types[*type]);
    vec_reserve(&profile->values, profile->samples.count * kept->count);
    for (size_t i = 0; i < profile->samples.count; i++) {
        vec_each (type, kept)
            vec_push(&profile->values, values[i * width + *type]);
    }
    size_t chosen = 0;
    if (!profile_find_type(profile, profile_text(profile, profile->default_type), &chosen))
        profile->default_type = first_name;
    profile->chosen = chosen;
}

static bool keep_common_types(Profile *first, Profile *second, GError **error)
{
    /* Namesakes pair off in order: by name, `waiting` has the first of `second` without a partner,
     * plus one, and `next` leads on from each. */
    g_auto(Arena) scratch = {0};
    size_t *waiting = arena_new(&scratch, size_t, interner_count(&second->texts));
    size_t *next = arena_new(&scratch, size_t, second->types.count);
    for (size_t i = second->types.count; i-- > 0;) {
        next[i] = waiting[second->types.items[i].name.index];
        waiting[second->types.items[i].name.index] = i + 1;
    }
    TypeList of_first = {0}, of_second = {0};
    for (size_t i = 0; i < first->types.count; i++) {
        const char *name = type_name(first, i);
        uint32_t text;
        if (interner_find(&second->texts, name, strlen(name), &text) && waiting[text]) {
            vec_push(&of_first, i);
            vec_push(&of_second, waiting[text] - 1);
            waiting[text] = next[waiting[text] - 1];
        }
    }
    if (!of_first.count) {
        g_autofree char *ours = list_types(first), *theirs = list_types(second);
        return error_set(error, "its sample types (%s) have none in common with the others' (%s)",
                         theirs, ours);
    }
    keep_types(first, &of_first);
    keep_types(second, &of_second);
    vec_clear(&of_first);
    vec_clear(&of_second);
    return true;
}

/* Gives both types the finer unit, and tells by what each profile's values must be multiplied. */
static bool share_unit(Profile *profiles[2], ValueType *types[2], double ratios[2], GError **error)
{
    const char *names[2] = {profile_text(profiles[0], types[0]->unit),
                            profile_text(profiles[1], types[1]->unit)};
    ratios[0] = ratios[1] = 1;
    if (g_str_equal(names[0], names[1]))
        return true;
    const ValueUnit *units[2] = {value_unit_find(names[0]), value_unit_find(names[1])};
    if (!units[0] || !units[1] || units[0]->family != units[1]->family)
        return error_set(error, "it measures %s in '%s', and the others in '%s'",
                         profile_text(profiles[0], types[0]->name), names[1], names[0]);
    int fine = units[1]->size < units[0]->size, coarse = !fine;
    ratios[coarse] = units[coarse]->size / units[fine]->size;
    types[coarse]->unit = profile_add_text(profiles[coarse], names[fine]);
    return true;
}

static size_t singular_length(const char *name)
{
    return strlen(name) - (g_str_has_suffix(name, "s") ? 1 : 0);
}

static bool share_period(Profile *profiles[2], GError **error)
{
    ValueType *types[2] = {&profiles[0]->period_type, &profiles[1]->period_type};
    if (!types[0]->name.index || !types[1]->name.index)
        return true;
    const char *ours = profile_text(profiles[0], types[0]->name);
    const char *theirs = profile_text(profiles[1], types[1]->name);
    if (singular_length(ours) != singular_length(theirs) ||
        strncmp(ours, theirs, singular_length(ours)) != 0)
        return error_set(error, "it is sampled by '%s', and the others by '%s'", theirs, ours);
    double ratios[2];
    if (!share_unit(profiles, types, ratios, error))
        return false;
    for (int side = 0; side < 2; side++)
        profiles[side]->period = multiply(profiles[side]->period, ratios[side]);
    return true;
}

bool profile_reconcile(Profile *first, Profile *second, GError **error)
{
    Profile *profiles[2] = {first, second};
    if (!keep_common_types(first, second, error) || !share_period(profiles, error))
        return false;
    for (size_t i = 0; i < first->types.count; i++) {
        ValueType *types[2] = {&first->types.items[i], &second->types.items[i]};
        double ratios[2];
        if (!share_unit(profiles, types, ratios, error))
            return false;
        scale_type(first, i, ratios[0]);
        scale_type(second, i, ratios[1]);
    }
    return true;
}

static double total_of(const Profile *profile, size_t type)
{
    Estimate total = {0};
    for (size_t i = type; i < profile->values.count; i += profile->types.count)
        estimate_add(&total, profile->values.items[i]);
    return (double)total.value;
}

void profile_normalize(Profile *profile, const Profile *base)
{
    g_assert(profile->types.count == base->types.count);
    for (size_t i = 0; i < profile->types.count; i++) {
        double total = total_of(profile, i);
        scale_type(profile, i, total != 0 ? total_of(base, i) / total : 0);
    }
}
