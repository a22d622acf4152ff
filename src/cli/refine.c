#include "cli/refine.h"

#include "model/external_frames.h"

bool refine_profile(Profile *profile, G_GNUC_UNUSED const Verb *verb, const Settings *settings,
                    G_GNUC_UNUSED GError **error)
{
    profile_fix_whole(profile);
    if (settings->hides_external)
        external_frames_hide(profile);
    return true;
}
