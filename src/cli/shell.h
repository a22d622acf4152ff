/* The interactive shell, which takes the commands of pprof's. */
#pragma once

#include "cli/sources.h"
#include "cli/verbs.h"

/* The groups of options that can be set in it. The sources are fixed by then. */
#define SHELL_OPTIONS                                                     \
    ((OPTIONS_OF_STACKS | OPTIONS_JSON | OPTIONS_ENTRIES | OPTIONS_LOG) & \
     ~(OPTIONS_SOURCES | OPTIONS_URL))

typedef struct {
    Sources *sources;
    char *const *names; /* of the sources */
    Settings settings;
    GStrv sample_types;
    GPtrArray *functions; /* their names, once completion has needed them */
} Shell;

/* Carries out one line, which it may change. Sets `is_over` if that says to leave. */
bool shell_command_run(Shell *shell, char *line, bool *is_over, GError **error);

/* A ShellCompleter, for a Shell. */
GPtrArray *shell_complete(void *context, const char *line, const char *word);

static inline bool shell_has_verb(const Verb *verb)
{
    return verb && verb->run == run_report;
}

static inline bool shell_has_option(const Option *option)
{
    return option && option->group & SHELL_OPTIONS;
}
