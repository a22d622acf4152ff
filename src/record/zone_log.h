/* Turns zone events into records, whether they come from a thread's ring or from a lane. */
#pragma once

#include "record/zone_state.h"

enum {
    ZONE_RUN_LENGTH = 256
};

/* A ZONE_BEGIN or a ZONE_END. */
typedef struct {
    uint64_t word;
    int64_t time_ns;
} ZoneEdge;

/* The memory must stay mapped for as long as the program's events come. */
void zone_log_find_sites_in(Process *process, const ZoneMemory *memory);

/* Holds the texts of a ZoneNews. */
typedef struct {
    char bytes[ZONE_MAX_DETAIL_BYTES + 2];
} ZoneTexts;

/* Copies a detail of at most this size, which the program may be changing. False if it is
 * malformed, as for the next two. */
bool zone_log_read_detail(const void *bytes, size_t size, ZoneTexts *texts, ZoneNews *news);

bool zone_log_add(Session *session, Thread *thread, const ZoneNews *news);

/* The same for up to ZONE_RUN_LENGTH events outside a pause, but faster. */
bool zone_log_add_run(Session *session, Thread *thread, const ZoneEdge *edges, size_t count);
