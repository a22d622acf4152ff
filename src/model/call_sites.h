/* For each function, what each of its instructions costs by itself and by what it calls.
 *
 * Readers of such data take a function's inclusive cost to be the sum of the calls to it. So that
 * this is its `cum`, a call to a function that is already on the stack costs nothing, and a
 * function that is called in some stacks and is the root of others is called by CALL_SITES_TOP
 * there. */
#pragma once

#include "model/graph.h"

/* The context above all stacks. It has no function, and empty stacks are its own cost. */
#define CALL_SITES_TOP UINT32_C(0)
/* As a callee: the instruction's own cost. Nothing calls the top. */
#define CALL_SITES_SELF CALL_SITES_TOP

typedef struct {
    uint32_t module; /* these three are keys of the interners in CallSites */
    uint32_t file;
    uint32_t name;
    uint32_t spelling; /* the same for functions that differ only in their module */
    uint64_t address;  /* the lowest that the profile has */
    int32_t line;      /* at that address */
} SiteFunction;

typedef struct {
    uint64_t address;
    int64_t value;
    int32_t line;
    uint32_t callee; /* a context, or CALL_SITES_SELF */
} SiteCost;

/* A function or, in a call tree, one path to a function. */
typedef struct {
    uint32_t function;
    bool is_dropped; /* as negative; calls to it are to be left out too */
    Span costs;      /* by address and line, and there own costs first */
} SiteContext;

/* What a context's own costs, and the calls to it, are divided by under --mean. */
typedef struct {
    int64_t flat;
    int64_t cum;
} SiteDivisors;

typedef struct {
    bool call_tree;
    bool mean;
    bool drop_negative;
} SiteRules;

typedef struct {
    VEC(SiteFunction) functions; /* the first is the top's, and its texts are "" */
    VEC(SiteContext) contexts;
    VEC(SiteDivisors) divisors; /* for each context under --mean; or else empty */
    VEC(SiteCost) costs;
    Interner modules;
    Interner files;
    Interner names; /* what has no name is "[MODULE]" or "<unknown>" */
} CallSites;

/* Saturates. */
static inline void call_sites_add(int64_t *sum, int64_t term)
{
    if (__builtin_add_overflow(*sum, term, sum))
        *sum = term > 0 ? INT64_MAX : INT64_MIN;
}

/* The table must be by address and module. It is not needed afterwards. */
CallSites *call_sites_new(const NodeTable *table, SiteRules rules);
void call_sites_free(CallSites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallSites, call_sites_free)
