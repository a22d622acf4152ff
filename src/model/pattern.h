/* A regular expression that is tried on many names, and may come from an untrusted file.
 *
 * Backtracking can take for ever, so the work is limited. A pattern that passes the limit gives up:
 * its answers are then worthless, and pattern_check() must be asked before any is relied on. */
#pragma once

#include "model/profile.h"

typedef struct Pattern Pattern;

/* Takes Go's syntax as well as Perl's. `origin`, such as "--focus", is borrowed for messages. */
Pattern *pattern_new(const char *origin, const char *source, GError **error);
void pattern_free(Pattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pattern, pattern_free)

/* For an option that may be unused: NULL or "" succeeds, and gives NULL. */
bool pattern_from_option(const char *origin, const char *source, Pattern **pattern, GError **error);

/* Makes it see function names without their parameter lists. Call it before any match. */
void pattern_ignore_parameters(Pattern *pattern);

bool pattern_matches(Pattern *pattern, const char *text);

/* The same, remembering the answer for each text. It must always be given the same profile. */
bool pattern_matches_text(Pattern *pattern, const Profile *profile, TextId text);

/* Fails if it has given up. `pattern` may be NULL. */
bool pattern_check(const Pattern *pattern, GError **error);

/* The same, and notes it if nothing has matched. `noun` is what it was tried on. */
bool pattern_conclude(const Pattern *pattern, const char *noun, Notes *notes, GError **error);
