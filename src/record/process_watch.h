/* Learns by polling what the kernel's events would have told us: which processes and threads have
 * ended, which have exec'ed a program with no agent, and how much CPU time no timer reported.
 *
 * What is seen before a round is applied after it, when the agents' last events have been read. */
#pragma once

#include "record/session.h"

typedef struct {
    Process *process;
    uint32_t program_number;
    uint32_t tid;         /* a thread that is gone, or 0 for news of the process */
    char *new_executable; /* NULL if the process is gone */
} Change;

typedef struct {
    VEC(Change) changes;
    int64_t frugal_due_ns; /* when a frugal recorder can next afford to look */
} ProcessWatch;

void process_watch_look(ProcessWatch *watch, Session *session);

/* Must come before tasks_sweep(). */
void process_watch_apply(ProcessWatch *watch, Session *session);

void process_watch_clear(ProcessWatch *watch);
