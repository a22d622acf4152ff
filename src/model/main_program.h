/* Which of a recording's executables a profile is said to be of. */
#pragma once

#include "model/selection.h"

/* The one under which the selection used the most CPU time, and so not a wrapper such as env or sh.
 * Without samples, the one with the most stacks. NULL if the recording has no executable. */
const Module *main_program_find(const Selection *selection);
