/* Takes up a process that is running already. Nothing is done to it: no signal, no stop, no code.
 */
#pragma once

#include "record/session.h"

/* Returns its command line, or fails if it is no process that this user may record. */
char *attach_check(uint32_t pid, GError **error);

/* Enters its threads and code into the session, which must have it as its first process. */
void attach_describe(Session *session);
