/* What all of the agent shares.
 *
 * The agent runs inside malloc and inside signal handlers, in a program that knows nothing of it.
 * So it takes no lock that it would wait on for ever, keeps errno, and makes its system calls
 * through syscall(), which is no cancellation point and which no allocator hooks. */
#pragma once

#include "channel/settings.h"

#include <errno.h>
#include <stddef.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define HOOK __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))

/* The agent is never dlopen'ed in a recording, but must load if it is: keep such variables few. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

/* Puts errno back at the end of the scope. It belongs where system calls are made, and not in the
 * paths that every event takes. */
#define KEEP_ERRNO __attribute__((cleanup(restore_errno), unused)) const int kept_errno = errno

/* All zeroes until agent_start() has read them, and outside a recording. */
extern HIDDEN ChannelSettings agent_settings;

/* The heap mode that was asked for, even where the program has a malloc of its own. */
extern HIDDEN ChannelHeap agent_asked_heap;

/* It may hold even where the heap is off, because the program has a malloc of its own. */
extern HIDDEN bool agent_tracks_mappings;

/* Finds the next allocator and reads the settings, once. Other libraries' constructors allocate
 * before ours runs, so any slow path may be the first. False while it is too early to tell whether
 * there is a recording. */
bool agent_start(void);

/* Only asks, and so is safe anywhere. */
bool agent_has_started(void);
