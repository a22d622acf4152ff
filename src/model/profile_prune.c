#include "model/profile_prune.h"

#include "model/pattern.h"

#define NOT_CUT UINT32_MAX

static Pattern *compile(const Profile *profile, const char *origin, TextId source, GError **error)
{
    g_autofree char *whole = g_strdup_printf("^(%s)$", profile_text(profile, source));
    Pattern *pattern = pattern_new(origin, whole, error);
    if (pattern)
        pattern_ignore_parameters(pattern);
    return pattern;
}

/* How many of its outer lines are left, or NOT_CUT. */
static uint32_t find_cut(const Profile *profile, Span lines, Pattern *drop, Pattern *keep)
{
    for (uint32_t left = 0; left < lines.count; left++) {
        Line line = profile->lines.items[lines.first + lines.count - 1 - left];
        TextId name = profile->functions.items[line.function.index].name;
        if (name.index && pattern_matches_text(drop, profile, name) &&
            !(keep && pattern_matches_text(keep, profile, name)))
            return left;
    }
    return NOT_CUT;
}

static Span outer_part(Span span, uint32_t count)
{
    return (Span){span.first + span.count - count, count};
}

static Span cut_stack(const Profile *profile, Span stack, const uint32_t *cuts)
{
    bool is_past_root = false;
    for (uint32_t left = 0; left < stack.count; left++) {
        uint32_t cut = cuts[profile->stacks.items[stack.first + stack.count - 1 - left].index];
        if (cut == NOT_CUT)
            is_past_root = true;
        else if (is_past_root)
            return outer_part(stack, left + (cut > 0));
    }
    return stack;
}

static bool prune(Profile *profile, GError **error)
{
    g_autoptr(Pattern) drop = compile(profile, "drop_frames", profile->drop_frames, error);
    if (!drop)
        return false;
    g_autoptr(Pattern) keep = NULL;
    if (profile->keep_frames.index) {
        keep = compile(profile, "keep_frames", profile->keep_frames, error);
        if (!keep)
            return false;
    }

    g_auto(Arena) scratch = {0};
    uint32_t *cuts = arena_new(&scratch, uint32_t, profile->locations.count);
    for (size_t i = 0; i < profile->locations.count; i++)
        cuts[i] = find_cut(profile, profile->locations.items[i].lines, drop, keep);
    if (!pattern_check(drop, error) || !pattern_check(keep, error))
        return false;

    for (size_t i = 0; i < profile->locations.count; i++) {
        Span *lines = &profile->locations.items[i].lines;
        if (cuts[i] && cuts[i] != NOT_CUT)
            *lines = outer_part(*lines, cuts[i]);
    }
    vec_each (sample, &profile->samples)
        sample->stack = cut_stack(profile, sample->stack, cuts);
    return true;
}

void profile_prune(Profile *profile)
{
    g_autoptr(GError) error = NULL;
    if (profile->drop_frames.index && !prune(profile, &error))
        notes_add(&profile->notes, "no frames were dropped, because of the profile's %s",
                  error->message);
}
