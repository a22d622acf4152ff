/* Starts the command in two steps, so that the kernel's events can be attached before it execs.
 *
 * The child is made first of all. It therefore has our signal mask, dispositions, limits and
 * descriptors just as we were given them, and nothing has to be restored. */
#pragma once

#include "channel/settings.h"
#include "record/agent_library.h"

typedef struct {
    uint32_t pid; /* 0 until there is a child */
    int fd;       /* our end of a socket pair to it */
    char *path;   /* of the program */
    bool is_running;
    char *lua_init; /* optional, from lua_launch_prepare(); it is freed with the rest */
} Launch;

/* Finds the program and makes the child, which waits. We must not have other threads yet. */
bool launch_prepare(Launch *launch, char **command, const AgentLibrary *agent, GError **error);

/* Lets the child exec, with the agent unless `settings` is NULL, and waits until it has. */
bool launch_release(Launch *launch, const ChannelSettings *settings, GError **error);

/* A child that was never released exits. */
void launch_clear(Launch *launch);
