/* Leaves only the program's own functions in a profile. */
#pragma once

#include "model/profile.h"

#define LABEL_EXTERNAL "[external]" /* the whole of a stack of which nothing is left */

/* Removes the functions of system images and sources (see system_paths.h), inlined ones included,
 * so that their values fall to the nearest caller that is left. Samples keep their values and
 * labels. */
void external_frames_hide(Profile *profile);
