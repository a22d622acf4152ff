/* Stands where the command would have stood: passes signals on, reaps, and keeps its status. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t pid;
    int wait_status;
} Reaped;

typedef struct {
    int signal_fd; /* readable when there is something to do; 0 until started */
    uint32_t first_pid;
    bool first_has_ended;
    int status;         /* of the first process, as a shell would give it */
    bool should_stop;   /* no descendant is left, or we were told to leave those that are */
    VEC(Reaped) reaped; /* for the caller to take */
    int64_t user_ns;    /* of all that have been reaped, and of what they reaped */
    int64_t system_ns;
    uint64_t peak_rss_bytes; /* the highest among the same */
    uint32_t peak_pid;       /* the child of ours that had it, or that reaped the one that did */
} Supervisor;

/* Makes us the reaper of orphans, and takes over the signals. Threads must be started later.
 * With a `first_pid` of 0 there is no command, and a signal just ends the recording. */
bool supervisor_start(Supervisor *supervisor, uint32_t first_pid, GError **error);

/* Never waits. `members` has the recording's pids for keys, and may be NULL. */
void supervisor_poll(Supervisor *supervisor, GHashTable *members);

void supervisor_clear(Supervisor *supervisor);
