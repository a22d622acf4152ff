/* Reads what the events from calls of sonde.h have in common. */
#pragma once

#include "record/agent_events.h"

typedef struct {
    char text[CHANNEL_MAX_TEXT_BYTES];
} ApiText;

/* Copies the text that begins at this offset of the event. False if the event ends before it. */
bool api_event_text(const AgentEvent *event, uint64_t offset_bytes, ApiText *copy);

/* The event's stack from the program's call on, without the frames of libsonde.so; or none. */
StackId api_event_stack(const Journal *journal, const AgentEvent *event);
