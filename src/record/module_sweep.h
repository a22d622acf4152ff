/* Lets go of what is held for modules that are no longer in use, so that a recording can run for
 * weeks.
 *
 * A file stays open for as long as any process has it mapped, since it may have no path left. Only
 * what was read from it is dropped when it has been idle. */
#pragma once

#include "record/tasks.h"

/* All zeroes is ready for use. */
typedef struct {
    int64_t last_ns;
    uint32_t last_opened; /* modules_opened() at that time */
    int64_t check_due_ns;
    uint32_t next_turn; /* of the processes whose mappings are checked */
} ModuleSweep;

/* Sweeps if that is due. No frame may have been added since namer_poll(). */
void module_sweep_run(ModuleSweep *sweep, Tasks *tasks);
