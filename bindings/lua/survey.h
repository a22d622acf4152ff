/* Finds out which native code is what, in an interpreter that may have no symbols, by watching a
 * state of our own at work. */
#pragma once

#include "channel/runtime.h"

enum {
    SURVEY_MAX_COLLECTORS = 8,
    SURVEY_MAX_BUILTINS = 256,
};

typedef struct {
    uint64_t address;
    char name[32];
} Builtin;

typedef struct {
    const RuntimeServices *agent;
    RuntimeRange machine;                           /* the function that runs byte code */
    RuntimeRange interpreter;                       /* all of its module */
    RuntimeRange binding;                           /* our own */
    RuntimeRange collectors[SURVEY_MAX_COLLECTORS]; /* what it calls to collect garbage */
    Builtin builtins[SURVEY_MAX_BUILTINS];          /* in order of address */
    size_t builtin_count;
} Survey;

/* Set `agent`, and call survey_run() once. It is constant from then on. */
extern Survey survey;

/* False if this Lua is not laid out as layout.h says. */
bool survey_run(void);

/* The name of a function of the standard library, or NULL. */
const char *survey_builtin(uint64_t address);

bool survey_is_collector(uint64_t address);
