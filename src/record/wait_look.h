/* Looks at a blocked thread from outside. It is neither signalled nor stopped: /proc gives its
 * system call, SP and PC, and its stack is read like any other memory. */
#pragma once

#include "record/session.h"

typedef enum {
    LOOK_DONE,
    LOOK_TOO_LATE, /* it is running or gone, or its memory is busy */
    LOOK_REFUSED,  /* and the trace has been told why */
} LookOutcome;

/* The sighting is right only if the thread stayed blocked until its time. */
LookOutcome wait_look(Session *session, Thread *thread, Sighting *sighting);
