/* The credentials and the tenant of a push, from $SONDE_PUSH_NAME or the file that
 * $SONDE_PUSH_NAME_FILE names. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct PushSecrets PushSecrets;

/* Takes the variables out of the environment, and out of what /proc shows of it. For a process with
 * one thread. */
PushSecrets *push_secrets_take(GError **error);
void push_secrets_free(PushSecrets *secrets);

/* The header lines of a request, for g_strfreev. Regular files are read again, since tokens are
 * renewed; while one is missing or wrong, its last good content stands. */
char **push_secrets_headers(PushSecrets *secrets);

/* Blots them out of what a server has said. */
void push_secrets_hide(const PushSecrets *secrets, GString *text);
