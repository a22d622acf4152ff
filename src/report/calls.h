/* How reports show the call instructions of some functions. */
#pragma once

#include "model/call_costs.h"
#include "report/json.h"
#include "report/print.h"

typedef struct {
    const Profile *profile;
    const CallCosts *costs;
    const bool *has_function; /* by function; a call in code inlined into one is its own too */
    size_t limit;
} CallList;

json_t *calls_json(const CallList *list);
void calls_write_text(const CallList *list, UnitFormat format, FILE *out);
