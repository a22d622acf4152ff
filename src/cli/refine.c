#include "cli/refine.h"

#include "model/external_frames.h"
#include "model/profile_rewrite.h"

bool refine_profile(Profile *profile, const Verb *verb, const Settings *settings, GError **error)
{
    if (!settings->relative_percentages)
        profile_fix_whole(profile);
    if (!stack_filter_apply(&settings->stack_filter, profile, error))
        return false;
    profile_fix_whole(profile);

    if (settings->hides_external)
        external_frames_hide(profile);
    if (settings->no_inlines)
        profile_drop_inlines(profile);
    if (verb->needs_names)
        profile_name_everything(profile);
    return true;
}
