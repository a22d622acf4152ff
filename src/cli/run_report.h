/* Makes one report, for the command line and the shell alike. */
#pragma once

#include "cli/sources.h"
#include "cli/verbs.h"

typedef struct {
    const Verb *verb;
    const Settings *settings;
    const char *pattern; /* may be NULL */
    char *const *names;  /* of the sources */
    bool is_last;        /* no further report will be made from them */
    FILE *out;           /* if set, it takes the place of --output, and stays open */
} ReportRequest;

bool run_report_on(Sources *sources, const ReportRequest *request, GError **error);

/* The same, but returns the report, with a NUL after its bytes. */
GBytes *run_report_in_memory(Sources *sources, ReportRequest request, GError **error);

/* The operands from `first` on or, if there are none, the default trace. They end in NULL. */
char *const *run_report_names(const Invocation *invocation, size_t first);

/* Refuses to overwrite a source, and to write what is binary to a terminal. */
FILE *run_report_open_output(const ReportRequest *request, GError **error);
