/* Makes a profile smaller by forgetting the functions that cost little. */
#pragma once

#include "model/profile.h"

#define LABEL_TRIMMED "[trimmed]"

/* Puts one LABEL_TRIMMED in place of each run of functions whose cumulative value is under this
 * fraction of the total, and sums the samples that are then equal, signs included. The totals of
 * all types, and the values of the other functions, stay as they were. What is no longer used stays
 * in its array. */
void profile_trim(Profile *profile, double fraction);
