/* Folded stacks, the input of flame graph tools: `root;…;leaf VALUE`. */
#pragma once

#include "model/node.h"

#include <stdio.h>

/* One line for each distinct path of names that has a value, in byte order. `rules` says what a
 * frame's name is made of. */
void folded_write(const Profile *profile, const NodeRules *rules, FILE *out);
