/* What each of an agent's events means for the session. The program can write anything into them,
 * at any time, so each field is copied once and checked. */
#pragma once

#include "channel/events.h"
#include "record/session.h"

typedef struct {
    ChannelEvent header;  /* a copy, whose length has been checked against the ring */
    const uint8_t *bytes; /* the whole event, in shared memory */
    int64_t time_ns;
    Thread *thread;
    StackId *slots; /* of its lane */
    bool is_paused; /* it happened while the recording was */
} AgentEvent;

/* False if the event is malformed. */
bool agent_event_handle(Session *session, const AgentEvent *event);
