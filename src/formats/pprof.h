/* profile.proto, the format of pprof and of Go's profiles. */
#pragma once

#include "base/cursor.h"
#include "model/profile.h"

#include <stdio.h>

/* Reads one that is not compressed, and under 4 GiB. Refuses it if the result would take more than
 * about `limit_bytes`. */
Profile *pprof_read(Cursor bytes, size_t limit_bytes, GError **error);

/* Writes every type of the profile, gzipped, without the locations, functions and texts that no
 * sample uses. The notes of a trace become comments. */
void pprof_write(const Profile *profile, FILE *out);
