/* Cuts off the frames that a profile itself calls uninteresting, such as an allocator's insides. */
#pragma once

#include "model/profile.h"

/* Removes the functions whose whole name matches `drop_frames` and not `keep_frames`, with all that
 * they call, except at the root of a stack. Call it once the profile has its names. If a pattern
 * cannot be used, nothing is removed and a note says why. */
void profile_prune(Profile *profile);
