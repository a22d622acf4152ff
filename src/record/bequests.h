/* What an instrument sets aside at a fork, until the child claims it: see agent/bequest.h. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct AgentEvent AgentEvent;

typedef struct {
    uint64_t id;
    int64_t time_ns;
    void *estate;
} Bequest;

typedef struct {
    GDestroyNotify free_estate;
    VEC(Bequest) waiting; /* the oldest first */
} Bequests;

/* Takes over the estate. False if the event is malformed. */
bool bequests_leave(Bequests *bequests, const AgentEvent *event, void *estate);

/* Hands over the estate, or NULL if none waits. */
void *bequests_claim(Bequests *bequests, const AgentEvent *event);

/* Drops those whose child never came. */
void bequests_expire(Bequests *bequests, int64_t now_ns);

void bequests_clear(Bequests *bequests);
