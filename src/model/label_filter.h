/* The filters that work on labels. */
#pragma once

#include "model/stack_filter.h"

static inline bool label_is_numeric(const Label *label)
{
    return !label->text.index;
}

/* The unit of a numeric label. One that gives none is taken to be named after it, as "bytes" is. */
const char *label_unit(const Profile *profile, const Label *label);

/* Applies `tag_focus` and `tag_ignore`, and then `tag_show` and `tag_hide`. */
bool label_filter_apply(const StackFilter *filter, UnitConverter convert, Profile *profile,
                        GError **error);
