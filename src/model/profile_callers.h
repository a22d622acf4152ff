/* Tells two builds apart without an id: in the right one, callers stand at call instructions. */
#pragma once

#include "model/profile.h"
#include "symbols/binary.h"

/* False if too many of the callers in `mapping` make no call in `binary`. True when there is
 * nothing to go by, as in a file of debug data alone. Looks at a bounded part of the profile. */
bool profile_callers_fit(const Profile *profile, const Mapping *mapping, const Binary *binary);
