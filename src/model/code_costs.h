/* Sums samples into the places of a listing: routines, lines and instructions.
 *
 * A report lays out its places, says which locations each one stands for, and has them all summed
 * in one pass. A sample counts once in a place, however often recursion brings it there. */
#pragma once

#include "model/graph.h"

typedef struct {
    GraphSum flat;
    GraphSum cum;
    size_t last_sample; /* private: 1 + the index of the last one counted */
} CodeCost;

typedef enum {
    CODE_AS_LEAF = 1 << 0, /* where a location is innermost in its stack */
    CODE_AS_CALLER = 1 << 1,
    CODE_AS_EITHER = CODE_AS_LEAF | CODE_AS_CALLER,
} CodeRole;

typedef struct {
    LocationId location;
    uint8_t roles; /* CodeRole bits: in which the location counts */
    bool is_own;   /* as a leaf, it counts as flat too */
    CodeCost *cost;
} CodeCharge;

typedef VEC(CodeCharge) CodeCharges;

/* For each location, the roles that it has in samples with a value. For g_free. */
uint8_t *code_costs_roles(const Profile *profile, bool mean);

/* Adds to the costs, which must be new, and frees the charges. */
void code_costs_sum(const Profile *profile, bool mean, CodeCharges *charges);

static inline bool code_cost_is_zero(const CodeCost *cost)
{
    return !cost->flat.value && !cost->cum.value;
}
