/* The life of each recorded block, in order of allocation. Entries are written as they are found,
 * so a log of any length takes no memory. */
#pragma once

#include "model/selection.h"

#include <stdio.h>

typedef struct {
    const Selection *selection;
    const bool *has_stack; /* by stack; NULL for all */
    size_t limit;
} AllocationLog;

/* The items of a JSON array, without its brackets. */
void allocation_log_write_json(const AllocationLog *log, FILE *out);

void allocation_log_write_text(const AllocationLog *log, FILE *out);
