#include "model/entry_stacks.h"

#include "base/error.h"

static const char *const MODE_NAMES[ENTRY_MODE_COUNT] = {
    [ENTRY_OUTERMOST] = "outermost",
    [ENTRY_EXECUTING] = "executing",
    [ENTRY_EXECUTING_BASE] = "executing-base",
    [ENTRY_REACHED] = "reached",
};

const char *entry_mode_name(EntryMode mode)
{
    return MODE_NAMES[mode];
}

bool entry_mode_parse(const char *name, EntryMode *mode, GError **error)
{
    g_autofree char *spelled = g_strdelimit(g_strdup(name), "_", '-');
    for (EntryMode known = 0; known < ENTRY_MODE_COUNT; known++) {
        if (g_str_equal(spelled, MODE_NAMES[known])) {
            *mode = known;
            return true;
        }
    }
    return error_set_usage(error, "'%s' is not executing, executing-base, reached or outermost",
                           name);
}

typedef struct {
    const Profile *profile;
    const bool *is_target;
    EntryMode mode;
    EntryStacks *entries; /* has a stack for every step, until the end */
    FunctionPath path;    /* of the current sample */
} Search;

/* How many of the sample's functions, from the innermost, are in a place that counts. */
static size_t count_eligible(const Search *search, const Sample *sample)
{
    const Profile *profile = search->profile;
    LocationId innermost = profile->stacks.items[sample->stack.first];
    if (search->mode == ENTRY_EXECUTING_BASE)
        return profile->locations.items[innermost.index].lines.count;
    return search->mode == ENTRY_EXECUTING ? 1 : search->path.count;
}

static EntryStack *extend(Search *search, const EntryStep *caller, FunctionId function)
{
    const Profile *profile = search->profile;
    EntryStacks *entries = search->entries;
    EntryStep step = {profile_text(profile, profile->functions.items[function.index].name), caller,
                      caller ? caller->length + 1 : 1};
    bool added;
    uint32_t index = interner_add(&entries->steps, &step, sizeof step, &added);
    if (added)
        vec_push(&entries->stacks, (EntryStack){.target = interner_get(&entries->steps, index)});
    return &entries->stacks.items[index];
}

static void add_sample(Search *search, const Sample *sample, Estimate value)
{
    const FunctionPath *path = &search->path;
    profile_expand(search->profile, sample, &search->path);

    const EntryStep *step = NULL;
    size_t stepped_to = path->count; /* steps are made only as far as a target needs them */
    double occurrences = 0;
    for (size_t i = count_eligible(search, sample); i-- > 0;) {
        if (!search->is_target[path->items[i].index])
            continue;
        EntryStack *stack;
        do {
            stack = extend(search, step, path->items[--stepped_to]);
            step = stack->target;
        } while (stepped_to > i);
        estimate_add(&stack->value, value);

        /* The occurrences in one sample are not independent: n of them have n² variances. */
        double variance = (2 * occurrences++ + 1) * value.variance;
        estimate_add(&search->entries->total, (Estimate){value.value, variance});
        if (search->mode != ENTRY_REACHED)
            return;
    }
}

/* Lengths come before names, which spares the paths of a recursion from being walked. */
static int compare_stacks(const void *left, const void *right)
{
    const EntryStack *a = left, *b = right;
    if (a->value.value != b->value.value)
        return entry_compare_values(a->value, b->value);
    if (a->target->length != b->target->length)
        return COMPARE(a->target->length, b->target->length);
    for (const EntryStep *x = a->target, *y = b->target; x != y; x = x->caller, y = y->caller) {
        if (x->name != y->name)
            return strcmp(x->name, y->name);
    }
    return 0;
}

EntryStacks entry_stacks_new(const Profile *profile, const bool *is_target, EntryMode mode)
{
    EntryStacks entries = {0};
    Search search = {profile, is_target, mode, .entries = &entries};
    vec_each (sample, &profile->samples) {
        Estimate value = profile_value(profile, sample);
        if (value.value)
            add_sample(&search, sample, value);
    }
    vec_clear(&search.path);

    Estimate whole = {.value = profile_whole(profile).value};
    if (mode != ENTRY_REACHED)
        entries.total = profile_part(profile, entries.total, whole);
    size_t kept = 0;
    vec_each (stack, &entries.stacks) {
        stack->value = profile_part(profile, stack->value, whole);
        if (stack->value.value)
            entries.stacks.items[kept++] = *stack;
    }
    entries.stacks.count = kept;
    vec_sort(&entries.stacks, compare_stacks);
    return entries;
}

void entry_stacks_clear(EntryStacks *entries)
{
    vec_clear(&entries->stacks);
    interner_clear(&entries->steps);
}
