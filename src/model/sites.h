/* Sites: the places in a program that ask for memory, or wait, once wrappers are seen through. */
#pragma once

#include "model/stacks.h"

typedef struct {
    uint32_t index;
} SiteId;

/* Its text is the stack table's. */
typedef struct {
    const char *function;
    const char *file;
    const char *module;
    uint64_t line;
    uint64_t address; /* of the call, where no line is known; otherwise 0 */
} Site;

/* Finds sites as they are asked for, and numbers them from 0 in that order. */
typedef struct Sites Sites;

typedef bool (*WrapperTest)(const Module *module, const FrameSymbol *symbol);

/* The table must not change while this lives. The first finds allocation sites. */
Sites *sites_new(const StackTable *table);
Sites *sites_new_outside(const StackTable *table, WrapperTest is_wrapper);
void sites_free(Sites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sites, sites_free)

/* The innermost call in the stack that no wrapper makes. */
SiteId sites_find(Sites *sites, StackId stack);

const Site *sites_get(const Sites *sites, SiteId id);

/* Counts `bytes` towards making `stack` the example of its site. */
void sites_vote(Sites *sites, StackId stack, int64_t bytes);

/* Replaces `path` with the stack that got the most votes, from the site outwards. */
void sites_example(const Sites *sites, SiteId id, SymbolPath *path);

/* An order that does not depend on when each was found. */
int sites_compare(const Site *a, const Site *b);
