/* The commands that one report suggests for seeing more. */
#pragma once

#include "model/selection.h"

/* What must follow a verb for it to look at the same data: nothing, or words that each have a space
 * before them, quoted for a shell. */
char *suggestion_arguments(const Filter *filter, const char *source);

/* The same for several files of one recording. A long list becomes a pattern. */
char *suggestion_arguments_for_files(const Filter *filter, char *const *names);
