/* profile.proto, the format of pprof and of Go's profiles. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

/* Writes every type of the profile, gzipped. Its notes become comments. */
void pprof_write(const Profile *profile, FILE *out);
