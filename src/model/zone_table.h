#pragma once

#include "model/recording.h"

/* Takes in a record of its kinds, and makes the table if the recording has none yet. */
bool zone_table_add(Recording *recording, const TraceRecord *record, GError **error);

void zone_table_free(ZoneTable *table);
