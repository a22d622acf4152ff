#include "model/external_frames.h"

#include "model/profile_rewrite.h"
#include "model/system_paths.h"

typedef enum {
    PATH_UNDECIDED,
    PATH_OWN,
    PATH_EXTERNAL,
} PathVerdict;

static bool is_external(const Profile *profile, TextId path, PathVerdict *verdicts,
                        bool (*is_system)(const char *path))
{
    PathVerdict *verdict = &verdicts[path.index];
    if (*verdict == PATH_UNDECIDED)
        *verdict = is_system(profile_text(profile, path)) ? PATH_EXTERNAL : PATH_OWN;
    return *verdict == PATH_EXTERNAL;
}

/* Other profilers have names of their own for the kernel. */
static bool is_system_image(const char *path)
{
    return system_paths_has_image(path) || g_str_has_prefix(path, "[kernel.kallsyms]") ||
           g_str_equal(path, "[vsyscall]");
}

static bool is_own_function(const Profile *profile, const Function *function, void *sources)
{
    return !is_external(profile, function->file, sources, system_paths_has_source);
}

/* Takes the system's functions out of the locations, and marks those of which nothing is left. */
static void hide_lines(Profile *profile, bool *is_hidden)
{
    g_auto(Arena) scratch = {0};
    PathVerdict *images = arena_new(&scratch, PathVerdict, interner_count(&profile->texts));
    PathVerdict *sources = arena_new(&scratch, PathVerdict, interner_count(&profile->texts));
    for (size_t i = 0; i < profile->locations.count; i++) {
        Location *location = &profile->locations.items[i];
        TextId image = profile_mapping(profile, location->mapping)->path;
        is_hidden[i] = is_external(profile, image, images, is_system_image);
        if (is_hidden[i] || !location->lines.count)
            continue;
        location->lines = profile_keep_lines(profile, location->lines, is_own_function, sources);
        is_hidden[i] = !location->lines.count;
    }
}

static bool is_all_hidden(const Profile *profile, Span stack, const bool *is_hidden)
{
    for (uint32_t i = 0; i < stack.count; i++) {
        if (!is_hidden[profile->stacks.items[stack.first + i].index])
            return false;
    }
    return stack.count > 0;
}

void external_frames_hide(Profile *profile)
{
    g_auto(Arena) scratch = {0};
    bool *is_hidden =
        arena_new(&scratch, bool, profile->locations.count + 1); /* and the stand-in */
    hide_lines(profile, is_hidden);
    Span stand_in = {0};
    vec_each (sample, &profile->samples) {
        if (!is_all_hidden(profile, sample->stack, is_hidden))
            continue;
        if (!stand_in.count)
            stand_in = profile_add_named_stack(profile, LABEL_EXTERNAL);
        sample->stack = stand_in;
    }
    profile_remove_frames(profile, is_hidden);
}
