/* The agent's library, by a path that LD_PRELOAD can carry. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define AGENT_LIBRARY_NAME "libsonde-agent.so"

typedef struct {
    char *path;
    char *link_folder; /* a temporary one, if the real path has a space or a colon */
} AgentLibrary;

bool agent_library_find(AgentLibrary *library, GError **error);

void agent_library_clear(AgentLibrary *library);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AgentLibrary, agent_library_clear)

/* A value for LD_PRELOAD with the agent first, so that it sits on top of any allocator there. */
char *agent_library_preload(const AgentLibrary *library, const char *existing);
