/* Passes what the recorder knows of a thread or a process on to the child of a fork.
 *
 * The parent marks the moment with an event, at which the recorder sets a copy aside, and the
 * child's first event claims that. Both are a ChannelFork. Signal-safe. */
#pragma once

#include <stdint.h>

/* Returns the id for the child to quote, or 0 if the event was lost. */
uint64_t bequest_mark_fork(unsigned kind);

/* The same, but a lost event counts as a lost annotation. */
uint64_t bequest_leave(unsigned kind);

/* Does nothing if the id is 0. */
void bequest_claim(unsigned kind, uint64_t id);
