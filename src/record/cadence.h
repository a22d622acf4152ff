/* Decides how long the recorder sleeps between rounds.
 *
 * Agents cannot wake us, so we aim to come back when their fullest lane is an eighth full. Waking
 * is most of what an idle recorder costs, so once nothing has happened for a second the sleeps
 * grow, as far as the lanes could hold a burst that began meanwhile. */
#pragma once

#include "record/agent_source.h"

/* All zeroes is ready for use. */
typedef struct {
    bool is_frugal;        /* see RecordOptions */
    int64_t last_event_ns; /* the last round that had one */
    int pause_ms;
} Cadence;

/* Called once a round. `fill` is that of the fullest lane, and `agents` may be NULL. */
int cadence_choose_pause_ms(Cadence *cadence, const Session *session, const AgentSource *agents,
                            double fill, bool has_events);
