/* The steps between a loaded profile and the one that a report sees. */
#pragma once

#include "cli/verbs.h"

/* Filters it as the settings say, and fixes the whole that percentages are of. */
bool refine_profile(Profile *profile, const Verb *verb, const Settings *settings, GError **error);
