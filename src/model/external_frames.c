#include "model/external_frames.h"

#include "model/system_paths.h"

typedef enum {
    PATH_UNDECIDED,
    PATH_OWN,
    PATH_EXTERNAL,
} PathVerdict;

typedef struct {
    Profile *profile;
    Profile old;          /* only the arrays that are being replaced */
    PathVerdict *images;  /* by text */
    PathVerdict *sources; /* by text */
    uint32_t *locations;  /* by old id: the new one plus one, or 0 if it is hidden */
    uint32_t placeholder; /* the same for LABEL_EXTERNAL, once it is needed */
} Rewrite;

static bool is_external(const Profile *profile, TextId path, PathVerdict *verdicts,
                        bool (*is_system)(const char *path))
{
    PathVerdict *verdict = &verdicts[path.index];
    if (*verdict == PATH_UNDECIDED)
        *verdict = is_system(profile_text(profile, path)) ? PATH_EXTERNAL : PATH_OWN;
    return *verdict == PATH_EXTERNAL;
}

/* Returns the new id plus one, or 0 if no line is left. */
static uint32_t rewrite_location(Rewrite *rewrite, Location location)
{
    Profile *profile = rewrite->profile;
    TextId image = profile_mapping(profile, location.mapping)->path;
    if (is_external(profile, image, rewrite->images, system_paths_has_image))
        return 0;

    Span kept = {.first = (uint32_t)profile->lines.count};
    for (uint32_t i = 0; i < location.lines.count; i++) {
        Line line = rewrite->old.lines.items[location.lines.first + i];
        Function function = rewrite->old.functions.items[line.function.index];
        if (is_external(profile, function.file, rewrite->sources, system_paths_has_source))
            continue;
        vec_push(&profile->lines, (Line){profile_add_function(profile, function), line.number, 0});
        kept.count++;
    }
    if (!kept.count)
        return 0;
    vec_push(&profile->locations,
             (Location){location.address, location.mapping, kept, location.is_folded});
    return (uint32_t)profile->locations.count;
}

static LocationId placeholder(Rewrite *rewrite)
{
    Profile *profile = rewrite->profile;
    if (!rewrite->placeholder) {
        TextId name = profile_add_text(profile, LABEL_EXTERNAL);
        MappingId mapping = profile_add_mapping(profile, (Mapping){.path = name});
        FunctionId function = profile_add_function(profile, (Function){name, .mapping = mapping});
        Span lines = {(uint32_t)profile->lines.count, 1};
        vec_push(&profile->lines, (Line){.function = function});
        vec_push(&profile->locations, (Location){.mapping = mapping, .lines = lines});
        rewrite->placeholder = (uint32_t)profile->locations.count;
    }
    return (LocationId){rewrite->placeholder - 1};
}

static Span rewrite_stack(Rewrite *rewrite, Span stack)
{
    Profile *profile = rewrite->profile;
    size_t first = profile->stacks.count;
    for (uint32_t i = 0; i < stack.count; i++) {
        uint32_t kept = rewrite->locations[rewrite->old.stacks.items[stack.first + i].index];
        if (kept)
            vec_push(&profile->stacks, (LocationId){kept - 1});
    }
    if (profile->stacks.count == first)
        vec_push(&profile->stacks, placeholder(rewrite));
    return (Span){(uint32_t)first, (uint32_t)(profile->stacks.count - first)};
}

/* Samples that shared a stack still do. */
static void rewrite_samples(Rewrite *rewrite)
{
    g_auto(Interner) old_stacks = {0};
    g_auto(Arena) scratch = {0};
    Span *new_stacks = arena_new(&scratch, Span, rewrite->profile->samples.count);
    vec_each (sample, &rewrite->profile->samples) {
        bool added;
        uint32_t index = interner_add(&old_stacks, &sample->stack, sizeof sample->stack, &added);
        if (added)
            new_stacks[index] = rewrite_stack(rewrite, sample->stack);
        sample->stack = new_stacks[index];
    }
}

#define TAKE(to, from, member) \
    ((to)->member = (from)->member, memset(&(from)->member, 0, sizeof(from)->member))

void external_frames_hide(Profile *profile)
{
    g_auto(Arena) scratch = {0};
    Rewrite rewrite = {.profile = profile};
    rewrite.images = arena_new(&scratch, PathVerdict, interner_count(&profile->texts));
    rewrite.sources = arena_new(&scratch, PathVerdict, interner_count(&profile->texts));
    rewrite.locations = arena_new(&scratch, uint32_t, profile->locations.count);

    Profile *old = &rewrite.old;
    TAKE(old, profile, functions);
    TAKE(old, profile, lines);
    TAKE(old, profile, locations);
    TAKE(old, profile, stacks);
    interner_clear(&profile->function_keys);

    for (size_t i = 0; i < old->locations.count; i++)
        rewrite.locations[i] = rewrite_location(&rewrite, old->locations.items[i]);
    rewrite_samples(&rewrite);

    vec_clear(&old->functions);
    vec_clear(&old->lines);
    vec_clear(&old->locations);
    vec_clear(&old->stacks);
}
