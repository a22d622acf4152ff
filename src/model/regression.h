/* Finds the functions that cost more in one profile than in another, beyond doubt. */
#pragma once

#include "model/node.h"

typedef struct {
    NodeRules nodes;
    bool by_cum;           /* judge by cumulative values alone, and name every caller */
    double max_growth;     /* as a part of the function's old value */
    double least_fraction; /* of the old total: less growth than this does not matter */
} RegressionRules;

typedef struct {
    const char *name;
    bool is_cum; /* it is what the function calls that grew, and these figures include that */
    int64_t old_value;
    int64_t new_value;
    int64_t noise; /* the most growth that chance would explain */
} Regression;

typedef struct {
    VEC(Regression) items; /* the largest growth first */
    size_t compared_count;
    int64_t old_total;
    int64_t new_total;
    double drift; /* how much slower the machine is taken to have been: 1 or a little more */
    Interner names;
} Regressions;

/* The chosen types must have one unit. It gives the profiles' values the variance of sampling. */
Regressions regressions_find(Profile *before, Profile *after, const RegressionRules *rules);

void regressions_clear(Regressions *regressions);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Regressions, regressions_clear)
