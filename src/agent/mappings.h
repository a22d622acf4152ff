/* Writes the log of what the program maps and unmaps.
 *
 * Allocators map under their own locks and while they start. So nothing here allocates, takes a
 * lock or starts the agent, and what happens before the link is open waits in a backlog.
 * Signal-safe, and keeps errno. */
#pragma once

#include "agent/agent.h"
#include "channel/events.h"

typedef struct {
    ChannelEventKind kind; /* one whose event is a ChannelMapping */
    ChannelBacking backing;
    uint64_t start;
    uint64_t end;
    uint64_t call_stamp; /* of an EVENT_UNMAP */
    const void *site;    /* of an EVENT_MAP or EVENT_REMAP: the hook's return address */
} MappingChange;

/* False once it is certain that nobody will read the log. */
bool mappings_are_wanted(void);

/* To be taken before a call that may unmap. */
uint64_t mappings_stamp(void);

/* Rounds both ends up to pages. It must be called from the hook that the program called. */
void mappings_report(MappingChange change);

/* Sends the backlog. The link must be up. */
void mappings_catch_up(void);
