/* A pattern is tried on a location's file, and on the name and source file of each of its
 * functions. Inlined functions are cut from the location itself, and so from every stack that has
 * it. */
#include "model/stack_filter.h"

#include "model/label_filter.h"
#include "model/pattern.h"
#include "model/profile_rewrite.h"

static bool matches_function(const Profile *profile, const Function *function, void *pattern)
{
    return pattern_matches_text(pattern, profile, function->name) ||
           pattern_matches_text(pattern, profile, function->file);
}

static bool misses_function(const Profile *profile, const Function *function, void *pattern)
{
    return !matches_function(profile, function, pattern);
}

static bool matches_mapping(const Profile *profile, const Location *location, Pattern *pattern)
{
    return location->mapping.index != MAPPING_NONE.index &&
           pattern_matches_text(pattern, profile,
                                profile_mapping(profile, location->mapping)->path);
}

static const Function *function_at(const Profile *profile, Span lines, uint32_t index)
{
    return &profile->functions.items[profile->lines.items[lines.first + index].function.index];
}

/* The number of lines up to the outermost that matches, or 0. */
static uint32_t count_to_last_match(const Profile *profile, Span lines, Pattern *pattern)
{
    uint32_t count = lines.count;
    while (count && !matches_function(profile, function_at(profile, lines, count - 1), pattern))
        count--;
    return count;
}

static bool matches_location(const Profile *profile, const Location *location, Pattern *pattern)
{
    return matches_mapping(profile, location, pattern) ||
           count_to_last_match(profile, location->lines, pattern);
}

static bool *new_marks(Arena *arena, const Profile *profile)
{
    return arena_new(arena, bool, profile->locations.count);
}

typedef struct {
    bool *is_focused; /* by location, as are the others */
    bool *is_ignored;
    bool *is_hidden;
} Marks;

static bool is_wanted(Profile *profile, Sample *sample, void *context)
{
    const Marks *marks = context;
    bool is_focused = false, is_visible = false;
    for (uint32_t i = 0; i < sample->stack.count; i++) {
        uint32_t location = profile->stacks.items[sample->stack.first + i].index;
        if (marks->is_ignored[location])
            return false;
        is_focused |= marks->is_focused[location];
        is_visible |= !marks->is_hidden[location];
    }
    return is_focused && is_visible;
}

/* Returns whether the whole location is hidden. */
static bool hide_lines(Profile *profile, Location *location, Pattern *hide, Pattern *show)
{
    bool is_hidden = false;
    if (hide && matches_location(profile, location, hide)) {
        location->lines = matches_mapping(profile, location, hide)
                              ? (Span){0}
                              : profile_keep_lines(profile, location->lines, misses_function, hide);
        is_hidden = !location->lines.count;
    }
    if (show && !matches_mapping(profile, location, show))
        location->lines = profile_keep_lines(profile, location->lines, matches_function, show);
    return is_hidden || (show && !location->lines.count);
}

static bool filter_by_name(const StackFilter *filter, Profile *profile, GError **error)
{
    g_autoptr(Pattern) focus = NULL, ignore = NULL, hide = NULL, show = NULL;
    if (!pattern_from_option("--focus", filter->focus, &focus, error) ||
        !pattern_from_option("--ignore", filter->ignore, &ignore, error) ||
        !pattern_from_option("--hide", filter->hide, &hide, error) ||
        !pattern_from_option("--show", filter->show, &show, error))
        return false;
    if (!focus && !ignore && !hide && !show)
        return true;

    g_auto(Arena) scratch = {0};
    bool *is_focused = new_marks(&scratch, profile);
    bool *is_ignored = new_marks(&scratch, profile);
    bool *is_hidden = new_marks(&scratch, profile);
    for (size_t i = 0; i < profile->locations.count; i++) {
        Location *location = &profile->locations.items[i];
        is_focused[i] = !focus || matches_location(profile, location, focus);
        is_ignored[i] = ignore && matches_location(profile, location, ignore);
        is_hidden[i] = hide_lines(profile, location, hide, show);
    }
    profile_keep_samples(profile, is_wanted, &(Marks){is_focused, is_ignored, is_hidden});
    if (hide || show)
        profile_remove_frames(profile, is_hidden);
    return pattern_conclude(focus, "frame", &profile->notes, error) &&
           pattern_conclude(ignore, "frame", &profile->notes, error) &&
           pattern_conclude(hide, "frame", &profile->notes, error) &&
           pattern_conclude(show, "frame", &profile->notes, error);
}

static bool cut_callers(Profile *profile, Sample *sample, void *context)
{
    const bool *is_start = context;
    Span *stack = &sample->stack;
    while (stack->count && !is_start[profile->stacks.items[stack->first + stack->count - 1].index])
        stack->count--;
    return stack->count;
}

static bool show_from(const char *source, Profile *profile, GError **error)
{
    g_autoptr(Pattern) pattern = NULL;
    if (!pattern_from_option("--show-from", source, &pattern, error))
        return false;
    if (!pattern)
        return true;

    g_auto(Arena) scratch = {0};
    bool *is_start = new_marks(&scratch, profile);
    for (size_t i = 0; i < profile->locations.count; i++) {
        Location *location = &profile->locations.items[i];
        is_start[i] = matches_location(profile, location, pattern);
        if (is_start[i] && !matches_mapping(profile, location, pattern))
            location->lines.count = count_to_last_match(profile, location->lines, pattern);
    }
    profile_keep_samples(profile, cut_callers, is_start);
    return pattern_conclude(pattern, "frame", &profile->notes, error);
}

static Span skip(Span span, uint32_t count)
{
    return (Span){span.first + count, span.count - count};
}

static bool cut_inlined_callees(const Profile *profile, Span *lines, Pattern *pattern)
{
    for (uint32_t i = 0; i < lines->count; i++) {
        TextId name = function_at(profile, *lines, i)->name;
        if (name.index && pattern_matches_text(pattern, profile, name)) {
            *lines = skip(*lines, i);
            return true;
        }
    }
    return false;
}

/* Unlike the others, this looks only at the names of functions. */
static bool prune_from(const char *source, Profile *profile, GError **error)
{
    g_autoptr(Pattern) pattern = NULL;
    if (!pattern_from_option("--prune-from", source, &pattern, error))
        return false;
    if (!pattern)
        return true;

    pattern_ignore_parameters(pattern);
    g_auto(Arena) scratch = {0};
    bool *is_end = new_marks(&scratch, profile);
    for (size_t i = 0; i < profile->locations.count; i++)
        is_end[i] = cut_inlined_callees(profile, &profile->locations.items[i].lines, pattern);
    vec_each (sample, &profile->samples) {
        Span rest = sample->stack;
        while (rest.count && !is_end[profile->stacks.items[rest.first].index])
            rest = skip(rest, 1);
        if (rest.count)
            sample->stack = rest;
    }
    return pattern_conclude(pattern, "function", &profile->notes, error);
}

bool stack_filter_apply(const StackFilter *filter, UnitConverter convert, Profile *profile,
                        GError **error)
{
    return filter_by_name(filter, profile, error) && show_from(filter->show_from, profile, error) &&
           label_filter_apply(filter, convert, profile, error) &&
           prune_from(filter->prune_from, profile, error);
}
