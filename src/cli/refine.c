#include "cli/refine.h"

#include "model/external_frames.h"
#include "model/label_frames.h"
#include "model/profile_rewrite.h"
#include "model/profile_trim.h"
#include "report/labels.h"
#include "report/scale.h"

#define DEFAULT_TRIM_FRACTION 0.005

static void trim(Profile *profile, const Settings *settings)
{
    double fraction = settings->report.node_fraction;
    if (settings->trims)
        profile_trim(profile, fraction < 0 ? DEFAULT_TRIM_FRACTION : fraction);
}

bool refine_profile(Profile *profile, const Verb *verb, const Settings *settings, GError **error)
{
    /* First, so that the filters can match these frames. */
    label_frames_add(&settings->stack_filter, labels_spell, settings->report.unit, profile);
    if (!settings->relative_percentages)
        profile_fix_whole(profile);
    if (!stack_filter_apply(&settings->stack_filter, scale_convert, profile, error))
        return false;
    profile_fix_whole(profile);

    if (settings->hides_external)
        external_frames_hide(profile);
    if (settings->no_inlines)
        profile_drop_inlines(profile, settings->report.show_columns);
    if (verb->needs_names)
        profile_name_everything(profile);
    if (verb->needs_trimming)
        trim(profile, settings);
    return true;
}
