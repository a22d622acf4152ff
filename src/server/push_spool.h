/* Requests that wait their turn, in bounded memory, and the thread that sends them in order. */
#pragma once

#include "server/push_client.h"

#include <stdatomic.h>

enum {
    PUSH_SPOOL_BYTES = 16 << 20
};

typedef enum {
    PUSH_FATE_SENT,
    PUSH_FATE_REFUSED,
    PUSH_FATE_TOO_OLD,
    PUSH_FATE_NO_ROOM,
    PUSH_FATE_COUNT
} PushFate;

/* A request's place in the order, which is the same if the trace is read again. */
typedef struct {
    int64_t interval_end_ns;
    uint32_t ordinal;
} PushPlace;

/* What has become of the requests. It is plain data, so that it can outlive a sender's process. All
 * zeroes is a new one. */
typedef struct {
    int64_t counts[PUSH_FATE_COUNT];
    int64_t waiting_count;
    PushPlace settled; /* the last that the sender is done with */
    atomic_uint told;  /* a bit for each kind of trouble */
} PushLedger;

/* Kinds of trouble, which go on from PushOutcome. */
typedef enum {
    PUSH_TROUBLE_TOO_OLD = PUSH_OUTCOME_COUNT,
    PUSH_TROUBLE_NO_ROOM,
    PUSH_TROUBLE_LABELS,
    PUSH_TROUBLE_GAP,
    PUSH_TROUBLE_TRACE,
} PushTrouble;

typedef struct {
    PushAnswer (*post)(void *context, const char *json); /* on the spool's thread */
    void *context;
    void (*tell)(const char *message); /* on any thread */
} PushOutlet;

typedef struct PushSpool PushSpool;

/* It borrows the ledger, and lasts as long as the process. */
PushSpool *push_spool_start(PushOutlet outlet, PushLedger *ledger);

/* Never waits: the oldest make room. It copies `json`, which is NULL for a request that could not
 * be made. One that an earlier process has settled is passed over. */
void push_spool_add(PushSpool *spool, PushPlace place, int64_t unix_ns, const char *json);

/* Says this, unless that kind of trouble has been told of. */
void push_spool_tell(PushSpool *spool, unsigned trouble, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Starts the back-off afresh, and returns once nothing waits, which may take very long. */
void push_spool_drain(PushSpool *spool);
