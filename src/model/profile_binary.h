/* Finds the file that a profile's mapping was made from. */
#pragma once

#include "model/profile.h"
#include "symbols/binary.h"

/* Looks at the mapping's own path and under $PPROF_BINARY_PATH. A file with another build id is
 * never returned, nor, where the profile has none, one whose layout or calls do not fit. The error
 * is a sentence that names the file. */
Binary *profile_binary_open(const Profile *profile, MappingId id, GError **error);

/* Turns a location's address into a link-time one. False if it is not in the binary's code. */
bool profile_binary_address(const Mapping *mapping, const Binary *binary, uint64_t address,
                            uint64_t *link_address);

/* Whether the mapping's build id, which must not be empty, is the binary's. */
bool profile_binary_has_build_id(const Profile *profile, const Mapping *mapping,
                                 const Binary *binary);
