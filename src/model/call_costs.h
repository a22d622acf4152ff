/* What each call instruction's callees cost. A sample counts once for a call, and once for each of
 * its callees, however often a recursion passes through it. */
#pragma once

#include "model/profile.h"

typedef struct {
    const char *name; /* of the function that was entered, and not of one inlined into it */
    Estimate value;
} Callee;

typedef struct {
    const Location *location; /* its address is the last byte of the instruction */
    Estimate value;
    VEC(Callee) callees; /* largest first */
} CallCost;

typedef VEC(CallCost) CallCosts;

/* Those that have a value, largest first. They must not outlive the profile. `is_caller`, by
 * function, says whose calls are wanted. */
CallCosts call_costs_new(const Profile *profile, const bool *is_caller);
void call_costs_clear(CallCosts *calls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallCosts, call_costs_clear)
