/* Works out what a blocked thread is waiting on, from its system call. */
#pragma once

#include "record/tasks.h"

#if defined(__x86_64__)
#include "record/wait_calls_x86_64.h"
#endif

typedef struct {
    int64_t number; /* negative if the thread is in no call, as in a page fault */
    uint64_t arguments[6];
} SystemCall;

/* Fills in the cause, call, object and holder. The thread must still be in the call. */
void wait_cause_find(Journal *journal, const Thread *thread, const SystemCall *call,
                     Sighting *sighting);
