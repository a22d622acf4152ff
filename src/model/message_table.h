#pragma once

#include "model/recording.h"

/* Takes in a record of its kinds, and makes the table if the recording has none yet. */
bool message_table_add(Recording *recording, const TraceRecord *record, GError **error);

void message_table_free(MessageTable *table);
