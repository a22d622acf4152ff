/* The JSON of `raw`. Addresses are hexadecimal text, since a kernel's do not fit JSON's numbers. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

void raw_json_write(const Profile *profile, FILE *out);
