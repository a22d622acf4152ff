#include "model/function_totals.h"

static int compare_names(const FunctionTotal *a, const FunctionTotal *b)
{
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->module, b->module);
}

static int compare_by_flat(const void *left, const void *right)
{
    const FunctionTotal *a = left, *b = right;
    if (a->flat.value != b->flat.value)
        return COMPARE(b->flat.value, a->flat.value);
    return a->cum.value != b->cum.value ? COMPARE(b->cum.value, a->cum.value) : compare_names(a, b);
}

static int compare_by_cum(const void *left, const void *right)
{
    const FunctionTotal *a = left, *b = right;
    return a->cum.value != b->cum.value ? COMPARE(b->cum.value, a->cum.value)
                                        : compare_by_flat(a, b);
}

/* Adds an empty total for each distinct function, and notes which one each line belongs to. */
static void assign_lines(const Profile *profile, FunctionTotals *totals, uint32_t *rows)
{
    g_auto(Interner) keys = {0};
    for (size_t i = 0; i < profile->lines.count; i++) {
        const Function *function =
            &profile->functions.items[profile->lines.items[i].function.index];
        uint32_t key[] = {function->name.index, function->mapping.index};
        rows[i] = interner_add(&keys, key, sizeof key, NULL);
        vec_extend_to(totals, (size_t)rows[i] + 1);

        FunctionTotal *total = &totals->items[rows[i]];
        total->name = profile_text(profile, function->name);
        total->module = profile_text(profile, profile_mapping(profile, function->mapping)->path);
        /* Any choice among several files will do, if it does not depend on the order of samples. */
        const char *file = profile_text(profile, function->file);
        if (!total->file || strcmp(file, total->file) > 0)
            total->file = file;
    }
}

static void add_samples(const Profile *profile, const uint32_t *rows, FunctionTotals *totals)
{
    g_auto(Arena) scratch = {0};
    const Sample **counted_in = arena_new(&scratch, const Sample *, totals->count);
    vec_each (sample, &profile->samples) {
        Estimate value = profile_value(profile, sample);
        const LocationId *stack = profile->stacks.items + sample->stack.first;
        for (uint32_t i = 0; value.value && i < sample->stack.count; i++) {
            Span lines = profile->locations.items[stack[i].index].lines;
            if (i == 0)
                estimate_add(&totals->items[rows[lines.first]].flat, value);
            for (uint32_t j = 0; j < lines.count; j++) {
                uint32_t row = rows[lines.first + j];
                if (counted_in[row] != sample)
                    estimate_add(&totals->items[row].cum, value);
                counted_in[row] = sample;
            }
        }
    }
}

FunctionTotals function_totals_new(const Profile *profile, bool by_cum)
{
    FunctionTotals totals = {0};
    g_auto(Arena) scratch = {0};
    uint32_t *rows = arena_new(&scratch, uint32_t, profile->lines.count);
    assign_lines(profile, &totals, rows);
    if (!totals.count)
        return totals;
    add_samples(profile, rows, &totals);

    Estimate whole = profile_total(profile);
    size_t kept = 0;
    vec_each (total, &totals) {
        total->flat = profile_part(profile, total->flat, whole);
        total->cum = profile_part(profile, total->cum, whole);
        if (total->cum.value)
            totals.items[kept++] = *total;
    }
    totals.count = kept;
    vec_sort(&totals, by_cum ? compare_by_cum : compare_by_flat);
    return totals;
}
