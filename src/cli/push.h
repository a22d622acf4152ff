/* `record --push`: sends profiles to Pyroscope at intervals, from a process of its own. */
#pragma once

#include "cli/verbs.h"
#include "record/record.h"

typedef struct Push Push;

/* Checks the flags, takes the secrets out of the environment, and joins the listeners of `options`.
 * Without --push it leaves *push NULL. It comes before anything else that forks. */
bool push_open(Push **push, const Settings *settings, RecordOptions *options, GError **error);

/* Waits a few seconds at most for the last profiles to be sent, and says what became of them all.
 * `push` may be NULL. */
void push_close(Push *push, bool has_run);
