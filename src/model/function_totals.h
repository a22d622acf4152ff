/* A profile summed by function. Functions of one name in one module are one, as with overloads and
 * with code that is spread over several source files. */
#pragma once

#include "model/profile.h"

/* Its text is the profile's. */
typedef struct {
    const char *name; /* "" for the addresses of a module that have none */
    const char *file;
    const char *module;
    Estimate flat; /* of the samples in which it is innermost */
    Estimate cum;  /* of those in which it appears, however often */
} FunctionTotal;

typedef VEC(FunctionTotal) FunctionTotals;

/* Those that have a value, largest magnitude first. */
FunctionTotals function_totals_new(const Profile *profile, bool by_cum);

static inline void function_totals_clear(FunctionTotals *totals)
{
    vec_clear(totals);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FunctionTotals, function_totals_clear)
