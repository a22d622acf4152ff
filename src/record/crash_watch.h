/* Learns which processes of the recording have crashed. The kernel's task events carry no status,
 * and wait() tells only a parent, so for the others it is asked of a pidfd (Linux 6.15), or read
 * from /proc if the process is still a zombie. */
#pragma once

#include "record/tasks.h"

typedef struct {
    uint32_t pid;
    int signal;
} Crash;

typedef VEC(Crash) Crashes;

typedef struct CrashWatch CrashWatch;

CrashWatch *crash_watch_new(void);
void crash_watch_free(CrashWatch *watch);

/* Whether a status can still be had once the parent has taken it. */
bool crash_watch_is_reliable(void);

/* Takes over a pidfd, which may be of a process that is gone already. */
void crash_watch_add(CrashWatch *watch, uint32_t pid, int pidfd);

/* For a child of ours. */
void crash_watch_see_status(CrashWatch *watch, uint32_t pid, int wait_status, Crashes *crashes);

/* Begins to watch the new processes, and appends those that have crashed since the last call. */
void crash_watch_poll(CrashWatch *watch, const Tasks *tasks, Crashes *crashes);
