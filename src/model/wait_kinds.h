/* Tells waiting that holds work up from waiting for work to come, or for others to finish it. */
#pragma once

#include "model/wait_list.h"

/* From the most to the least suspect. */
typedef enum {
    WAIT_KIND_BLOCKED,
    WAIT_KIND_UNPLACED, /* nothing is known of it */
    WAIT_KIND_IDLE,
    WAIT_KIND_COUNT,
} WaitKind;

/* What only the rest of the recording can tell about a wait. */
typedef struct {
    bool holds_mutex; /* one that others were waiting for */
    bool hardly_runs;
} Waiter;

/* `cause` takes the place of the scene's own. */
WaitKind wait_kinds_classify(const WaitScene *scene, WaitCause cause, Waiter waiter);

const char *wait_kinds_cause_name(WaitCause cause);
