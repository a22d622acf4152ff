/* From a recording to a profile. */
#pragma once

#include "model/measure.h"
#include "model/profile.h"

/* The profile has the measure's whole family, with the measure chosen, and one sample for each
 * process, thread, stack and set of labels, unless the selection drops labels. Fails if the measure
 * was not recorded. */
Profile *profile_select(const Selection *selection, Measure measure, GError **error);

/* Fails as that would, without making the profile. */
bool profile_can_select(const Selection *selection, Measure measure, GError **error);

/* All of that profile but its samples: types, period, times, notes and the program's mapping. */
Profile *profile_new_for(const Selection *selection, Measure measure);
