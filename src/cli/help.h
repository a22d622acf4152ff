/* --help, from the tables of verbs and options. */
#pragma once

#include "cli/verbs.h"

/* For one verb, or with NULL for all. */
void help_write(const Verb *verb, FILE *out);

/* One line of the list of verbs. */
void help_write_purpose(const Verb *verb, FILE *out);

/* The parts that the manual pages share. What the functions return is for g_free. */
extern const char *const HELP_USAGES[]; /* ends in NULL */
extern const char HELP_EXAMPLES[];
char *help_verb_usage(const Verb *verb);
char *help_verb_description(const Verb *verb);
char *help_option_usage(const Option *option);
