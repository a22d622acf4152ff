/* Entry stacks as a tree that grows from the targets out to their callers. */
#pragma once

#include "model/entry_stacks.h"

typedef struct {
    const char *name; /* the profile's */
    size_t depth;     /* 0 for a target */
    Estimate value;
} CallerNode;

/* Each node is followed by the trees of its callers, largest first. */
typedef VEC(CallerNode) CallerTree;

/* Has the nodes of the first `stack_count` stacks, with the values of all. */
CallerTree caller_tree_new(const EntryStacks *entries, size_t stack_count);

static inline void caller_tree_clear(CallerTree *tree)
{
    vec_clear(tree);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallerTree, caller_tree_clear)
