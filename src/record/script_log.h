/* Script frames in the recorder. The rest is SCRIPT_INSTRUMENT. */
#pragma once

#include "record/session.h"

/* A stack that was taken from outside, with the frames that the thread has pushed. */
StackId script_log_mix(Session *session, Thread *thread, StackId native);

/* At the end of a recording with --lua: warns if no program took up the module. */
void script_log_expect_lua(Session *session);
