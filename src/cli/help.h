/* --help, from the tables of verbs and options. */
#pragma once

#include "cli/verbs.h"

/* For one verb, or with NULL for all. */
void help_write(const Verb *verb, FILE *out);

/* One line of the list of verbs. */
void help_write_purpose(const Verb *verb, FILE *out);
