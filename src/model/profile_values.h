/* A profile's sample types: choosing one, scaling values, and bringing two profiles to the same. */
#pragma once

#include "model/profile.h"

/* Chooses by name or by number from 0; NULL or "" is the default. An unknown one is a usage error.
 */
bool profile_choose(Profile *profile, const char *sample_index, GError **error);

bool profile_find_type(const Profile *profile, const char *name, size_t *type);

/* Leaves both with the types that they share, in the order of `first`, each in the finer of its two
 * units. Fails if there is none, or if their units or periods measure different things. */
bool profile_reconcile(Profile *first, Profile *second, GError **error);

/* Scales each type so that its total is that of `base`, with which it has been reconciled. */
void profile_normalize(Profile *profile, const Profile *base);
