/* What turns one family of the agent's events into records: zones, annotations, pools, collectors
 * or script frames. Any function may be NULL.
 *
 * Each instrument has a slot in the `instruments` of the session, of every process and of every
 * thread. These start as NULL, and it frees what it puts there when told of their end. */
#pragma once

#include "record/agent_events.h"

typedef struct {
    bool (*handle)(Session *session, const AgentEvent *event); /* false if it is malformed */

    /* An agent has arrived. `parent`, which may be NULL, is the process that it was forked from. */
    void (*begin_program)(Session *session, Process *process, Process *parent, int64_t time_ns);
    void (*keep_up)(Session *session, int64_t now_ns); /* ten times a second */
    void (*end_segment)(Session *session);             /* must write whatever it holds back */
    void (*checkpoint)(Session *session);              /* see journal_carry() */

    /* These also come for what is still running when the recording ends, and may come twice. */
    void (*end_thread)(Session *session, Thread *thread, int64_t time_ns);
    void (*end_program)(Session *session, Process *process);
    void (*close)(Session *session);

    void (*free_estate)(void *estate); /* if it leaves any in its `bequests` of the session */
} Instrument;

extern const Instrument ZONE_INSTRUMENT, ANNOTATION_INSTRUMENT, POOL_INSTRUMENT,
    COLLECTOR_INSTRUMENT, SCRIPT_INSTRUMENT;

/* By InstrumentSlot. */
extern const Instrument *const INSTRUMENTS[INSTRUMENT_COUNT];

#define instruments_call(function, ...)                       \
    for (size_t slot_ = 0; slot_ < INSTRUMENT_COUNT; slot_++) \
    (INSTRUMENTS[slot_]->function ? INSTRUMENTS[slot_]->function(__VA_ARGS__) : (void)0)

/* False for a kind that is nobody's. */
bool instruments_handle(Session *session, const AgentEvent *event);
