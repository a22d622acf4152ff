/* A time in which a series cannot be written, as on a full disk. Events are still handled, so that
 * a later file can begin with the right checkpoint. This says what is missing, and when to try. */
#pragma once

#include "record/journal.h"
#include "record/record.h"

/* All zeroes is ready for use. */
typedef struct {
    char *cause; /* NULL while all is well */
    int64_t since_ns;
    int64_t tried_ns;
    uint32_t doublings; /* of the time between tries */
} Outage;

/* Returns whether the journal's writer has failed, and tells the user the first time. */
bool outage_notice(Outage *outage, const Journal *journal, const RecordOptions *options);

bool outage_try_is_due(const Outage *outage, const Journal *journal);

/* For each new file, in an outage or not. Tries become rarer until a file has ended well. */
void outage_count_try(Outage *outage, const Journal *journal);

/* Tells the user of the gap, and the readers of the new file. */
void outage_end(Outage *outage, Journal *journal, const RecordOptions *options);

void outage_clear(Outage *outage);
