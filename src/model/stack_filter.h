/* Chooses among a profile's samples, frames and labels, as pprof's options of the same names do. */
#pragma once

#include "model/profile.h"

/* Each is NULL or empty if it is not in use. */
typedef struct {
    const char *focus;
    const char *ignore;
    const char *hide;
    const char *show;
    const char *show_from;
    const char *prune_from;
    const char *tag_focus;
    const char *tag_ignore;
    const char *tag_show;
    const char *tag_hide;
    const char *tag_root;
    const char *tag_leaf;
} StackFilter;

static inline bool stack_filter_uses_labels(const StackFilter *filter)
{
    return filter->tag_focus || filter->tag_ignore || filter->tag_show || filter->tag_hide ||
           filter->tag_root || filter->tag_leaf;
}

/* Gives `value` in the unit `to`, or for "auto" in one that suits it, and that unit's usual name.
 * A unit that it does not know stays as it is, and under "auto" has the name "". */
typedef double (*UnitConverter)(int64_t value, const char *from, const char *to, const char **unit);

/* Applies all but `tag_root` and `tag_leaf`, in pprof's order, and notes those that match nothing.
 * A pattern that cannot be used is a usage error, after which the profile is only fit to be freed.
 */
bool stack_filter_apply(const StackFilter *filter, UnitConverter convert, Profile *profile,
                        GError **error);
