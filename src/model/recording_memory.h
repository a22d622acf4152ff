/* The part of recording_add() that takes ticks and memory readings. */
#pragma once

#include "model/recording.h"

/* For the kinds from TRACE_MEMORY to TRACE_LEDGER. */
bool recording_add_memory(Recording *recording, const TraceRecord *record, GError **error);
