/* Gives an imported profile the names that it lacks, from local binaries. */
#pragma once

#include "model/profile.h"

/* Each may be NULL. */
typedef struct {
    const char *mode;     /* as pprof's -symbolize */
    const char *binary;   /* the path of the program, or of one of its libraries */
    const char *build_id; /* of the program, if the profile has none */
} SymbolizeOptions;

/* Fails for a wrong mode or an unreadable `binary`. What stays nameless is told in the notes. A
 * profile from a trace has its names already, and only learns where `binary` is now. */
bool profile_symbolize(Profile *profile, const SymbolizeOptions *options, GError **error);

/* Whether a mode, which may be NULL, asks for names at all. */
bool profile_symbolize_is_wanted(const char *mode);
