#include "record/instrument.h"

const Instrument *const INSTRUMENTS[INSTRUMENT_COUNT] = {
    [INSTRUMENT_ZONES] = &ZONE_INSTRUMENT,     [INSTRUMENT_ANNOTATIONS] = &ANNOTATION_INSTRUMENT,
    [INSTRUMENT_POOLS] = &POOL_INSTRUMENT,     [INSTRUMENT_COLLECTORS] = &COLLECTOR_INSTRUMENT,
    [INSTRUMENT_SCRIPTS] = &SCRIPT_INSTRUMENT,
};

G_NO_INLINE bool instruments_handle(Session *session, const AgentEvent *event)
{
    unsigned slot = ((unsigned)event->header.kind - EVENT_FIRST_ZONE) /
                    (EVENT_FIRST_ANNOTATION - EVENT_FIRST_ZONE);
    return slot < INSTRUMENT_COUNT && INSTRUMENTS[slot]->handle &&
           INSTRUMENTS[slot]->handle(session, event);
}
