/* Writes one snapshot, beside the trace, when the RSS of any process first passes a limit. */
#pragma once

#include "record/pump.h"

/* Fails if there could be no snapshot. The pump and the options must outlive it. */
MemoryLimit *memory_limit_new(Pump *pump, const RecordOptions *options, GError **error);

/* Waits for a copy that is under way. */
void memory_limit_free(MemoryLimit *limit);

/* Called after each round. It waits for the disk only once the pump is finishing. */
void memory_limit_run(MemoryLimit *limit, const Supervisor *supervisor);
