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

/* The two steps of that. `sites`, for g_free, has for each location NULL or the one that it counts
 * as, at first itself. Making several count as one gives, say, the calls of a line. */
const Location **call_costs_find_sites(const Profile *profile, const bool *is_caller);
CallCosts call_costs_of_sites(const Profile *profile, const Location *const *sites);

void call_costs_clear(CallCosts *calls);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallCosts, call_costs_clear)
