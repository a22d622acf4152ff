/* Folded stacks, the input of flame graph tools: `root;…;leaf VALUE`. */
#pragma once

#include "model/profile.h"

#include <stdio.h>

/* One line for each distinct path of function names that has a value, in byte order. */
void folded_write(const Profile *profile, FILE *out);
