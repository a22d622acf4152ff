#include "model/profile_trim.h"

#include "model/profile_rewrite.h"

typedef struct {
    Estimate cum;
    const Sample *counted_in;
} Tally;

/* By the text of the name, since reports take namesakes for one function. */
static bool *find_small(Arena *arena, const Profile *profile, double fraction)
{
    uint32_t count = interner_count(&profile->texts);
    Tally *tallies = arena_new(arena, Tally, count);
    FunctionPath path = {0};
    double total = 0;
    vec_each (sample, &profile->samples) {
        Estimate value = profile_value(profile, sample);
        total += fabs((double)value.value);
        profile_expand(profile, sample, &path);
        vec_each (id, &path) {
            Tally *tally = &tallies[profile->functions.items[id->index].name.index];
            if (tally->counted_in != sample)
                estimate_add(&tally->cum, value);
            tally->counted_in = sample;
        }
    }
    vec_clear(&path);

    bool *is_small = arena_new(arena, bool, count);
    for (uint32_t i = 0; i < count; i++)
        is_small[i] = fabs((double)tallies[i].cum.value) < floor(total * fraction);
    return is_small;
}

/* Returns whether nothing but the stand-in is left. */
static bool trim_lines(Profile *profile, Span *lines, const bool *is_small, Line stand_in)
{
    uint32_t first = (uint32_t)profile->lines.count;
    bool follows_small = false;
    for (uint32_t i = 0; i < lines->count; i++) {
        Line line = profile->lines.items[lines->first + i];
        bool small = is_small[profile->functions.items[line.function.index].name.index];
        if (!small || !follows_small)
            vec_push(&profile->lines, small ? stand_in : line);
        follows_small = small;
    }
    *lines = (Span){first, (uint32_t)profile->lines.count - first};
    return follows_small && lines->count == 1;
}

typedef struct {
    const LocationId *old_stacks;
    const bool *is_gone; /* by location */
    LocationId stand_in;
    VEC(uint32_t) key;
    Interner keys; /* of the samples that are kept */
} Merger;

static Span push_stack(Merger *merger, Profile *profile, Span stack)
{
    uint32_t first = (uint32_t)profile->stacks.count;
    bool follows_gone = false;
    for (uint32_t i = 0; i < stack.count; i++) {
        LocationId id = merger->old_stacks[stack.first + i];
        bool is_gone = merger->is_gone[id.index];
        if (!is_gone || !follows_gone)
            vec_push(&profile->stacks, is_gone ? merger->stand_in : id);
        follows_gone = is_gone;
    }
    return (Span){first, (uint32_t)profile->stacks.count - first};
}

static void make_key(Merger *merger, const Profile *profile, const Sample *sample)
{
    merger->key.count = 0;
    /* Reports total the values without their signs, so opposite ones must not cancel. */
    size_t index = (size_t)(sample - profile->samples.items), width = profile->types.count;
    for (size_t i = 0; i < width; i++)
        vec_push(&merger->key, profile->values.items[index * width + i].value < 0);
    vec_push(&merger->key, sample->stack.count);
    for (uint32_t i = 0; i < sample->stack.count; i++)
        vec_push(&merger->key, profile->stacks.items[sample->stack.first + i].index);
    for (uint32_t i = 0; i < sample->labels.count; i++) {
        const Label *label = &profile->labels.items[sample->labels.first + i];
        uint32_t words[] = {label->key.index, label->text.index, label->unit.index,
                            (uint32_t)label->number, (uint32_t)((uint64_t)label->number >> 32)};
        vec_append(&merger->key, words, G_N_ELEMENTS(words));
    }
}

/* The nth distinct sample has been moved to place n by the time that its like is met. */
static bool is_first_of_its_kind(Profile *profile, Sample *sample, void *context)
{
    Merger *merger = context;
    sample->stack = push_stack(merger, profile, sample->stack);
    make_key(merger, profile, sample);
    bool added;
    size_t first = interner_add(&merger->keys, merger->key.items,
                                merger->key.count * sizeof *merger->key.items, &added);
    if (added)
        return true;

    profile->stacks.count = sample->stack.first;
    size_t index = (size_t)(sample - profile->samples.items), width = profile->types.count;
    for (size_t i = 0; i < width; i++)
        estimate_add(&profile->values.items[first * width + i],
                     profile->values.items[index * width + i]);
    return false;
}

void profile_trim(Profile *profile, double fraction)
{
    LocationId stand_in =
        profile_add_named_frame(profile, profile_add_text(profile, LABEL_TRIMMED), (TextId){0});
    Line stand_in_line = *vec_last(&profile->lines);
    g_auto(Arena) scratch = {0};
    bool *is_small = find_small(&scratch, profile, fraction);
    bool *is_gone = arena_new(&scratch, bool, profile->locations.count);
    for (size_t i = 0; i < profile->locations.count; i++)
        is_gone[i] =
            trim_lines(profile, &profile->locations.items[i].lines, is_small, stand_in_line);

    g_autofree LocationId *old_stacks = g_steal_pointer(&profile->stacks.items);
    vec_clear(&profile->stacks);
    Merger merger = {old_stacks, is_gone, .stand_in = stand_in};
    profile_keep_samples(profile, is_first_of_its_kind, &merger);
    vec_clear(&merger.key);
    interner_clear(&merger.keys);

    /* They have been applied, and would cut in other places now that names are missing. */
    if (profile->functions.count > 1)
        profile->drop_frames = profile->keep_frames = (TextId){0};
}
