/* Reads the command line. */
#pragma once

#include "cli/verbs.h"

/* `arguments` ends in NULL, and must outlive the invocation. After a failure too, the invocation
 * has the verb if one was seen, and must be cleared. */
bool arguments_parse(char **arguments, Invocation *invocation, GError **error);

void invocation_clear(Invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* Fails, with what to use instead, if this is a flag or command of pprof's that we lack. */
bool arguments_refuse_pprof_feature(const char *name, GError **error);
