/* What each of an agent's events means for the session. The program can write anything into them,
 * at any time, so each field is copied once and checked. */
#pragma once

#include "channel/events.h"
#include "record/session.h"

#include <stdatomic.h>

struct AgentEvent {
    ChannelEvent header;  /* a copy, whose length has been checked against the ring */
    const uint8_t *bytes; /* the whole event, in shared memory */
    int64_t time_ns;
    Thread *thread;
    StackId *slots; /* of its lane */
    bool is_paused; /* it happened while the recording was */
};

static inline size_t agent_event_size(const AgentEvent *event)
{
    return event->header.words * sizeof(uint64_t);
}

/* False if the event is shorter than that. */
static inline bool agent_event_copy(const AgentEvent *event, void *copy, size_t size)
{
    if (agent_event_size(event) < size)
        return false;
    memcpy(copy, event->bytes, size);
    atomic_signal_fence(memory_order_acquire);
    return true;
}

/* False if the event is malformed. */
bool agent_event_handle(Session *session, const AgentEvent *event);
