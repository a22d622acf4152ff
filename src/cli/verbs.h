/* The table of verbs. */
#pragma once

#include "cli/options.h"

#define DEFAULT_TRACE_PATH "recording.sonde"

typedef enum {
    OPERANDS_NONE,
    OPERANDS_COMMAND,
    OPERANDS_SOURCE,
    OPERANDS_PATTERN_SOURCE,
    OPERANDS_FUNCTION_SOURCE, /* the same, but the pattern is required */
    OPERANDS_CONTROL,         /* a process id, a request, and what that takes */
} Operands;

typedef struct Verb Verb;

/* A parsed command line. */
typedef struct {
    const Verb *verb; /* NULL only with --help or --version */
    Settings settings;
    const char *pattern; /* given as pprof does, in -list=REGEX; or NULL */
    GPtrArray *operands; /* borrows its text, and ends in NULL */
    VEC(GivenOption) given;
} Invocation;

struct Verb {
    const char *name;
    const char *purpose;
    const char *details; /* a paragraph for --help */
    const char *examples;
    Operands operands;
    Subject needs; /* of a trace, for `on_selection` */
    OptionGroups options;
    const char *refusals[3]; /* options of those groups that it refuses; ends in NULL */

    /* *status starts as 0, and is the exit status if this succeeds. */
    bool (*run)(const Invocation *invocation, int *status, GError **error);

    /* For run_report(), which calls the one that is set. */
    void (*on_selection)(const Selection *selection, const ReportOptions *options, FILE *out);
    void (*on_profile)(const Profile *profile, const ReportOptions *options, FILE *out);
    bool (*try_on_profile)(const Profile *profile, const ReportOptions *options, FILE *out,
                           GError **error);
    void (*export)(const Profile *profile, FILE *out);
    bool is_binary;
    bool is_bulky; /* its output can be far larger than the source, so it is never held in memory */
    bool omits_notes;    /* its output has no place for warnings, so they go to standard error */
    bool ignores_labels; /* it shows the same whichever way samples are split by them */
    bool needs_names;    /* every sample must have a frame, and every frame a function */
    bool needs_trimming; /* functions under --nodefraction become [trimmed] */
};

/* Ends in NULL. */
extern const Verb *const VERBS[];

/* The reports on stacks, in files named for their group. */
extern const Verb VERB_TOP, VERB_TREE, VERB_PEEK, VERB_TOPPROTO;
extern const Verb VERB_DOT, VERB_SVG, VERB_PNG, VERB_PDF, VERB_GIF, VERB_PS, VERB_CALLGRIND;
extern const Verb VERB_TRACES, VERB_TAGS, VERB_RAW, VERB_COMMENTS, VERB_TRIMPROTO;
extern const Verb VERB_LIST, VERB_DISASM, VERB_WEBLIST;
extern const Verb VERB_FOLDED, VERB_FLAME, VERB_HTML;

/* Those that are defined beside their code. */
extern const Verb VERB_CHECK;
extern const Verb VERB_SHELL;
extern const Verb VERB_GC, VERB_ZONES, VERB_MESSAGES;
extern const Verb VERB_STATS;
extern const Verb VERB_CTL;
extern const Verb VERB_WEB, VERB_CHROME;

/* Those that only the page asks for, and that are not commands. Ends in one without a name. */
extern const Verb PAGE_VERBS[];

/* What `ctl` can ask for, by ControlAction. */
extern const char *const CTL_REQUESTS[];

/* NULL if there is none. */
const Verb *verbs_find(const char *name);

/* Whether the help, the manual and completion offer the option for this verb. */
bool verbs_offers(const Verb *verb, const Option *option);

bool run_record(const Invocation *invocation, int *status, GError **error);
bool run_report(const Invocation *invocation, int *status, GError **error);
bool run_doctor(const Invocation *invocation, int *status, GError **error);
