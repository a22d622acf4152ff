/* The heaviest nodes of a call tree, and those that a viewer has asked to see below some of them.
 * Its size does not depend on the profile's, and no other node is visited. */
#pragma once

#include "model/graph.h"

enum {
    TREE_EXCERPT_FIRST_NODES = 600,
    TREE_EXCERPT_PAGE = 100,
};

typedef struct {
    bool is_inverted; /* the roots are the innermost frames, and children are callers */
    bool mean;
    const bool *is_wanted; /* by NodeId: only stacks that have such a frame count; NULL for all */
    /* Each mention of an id adds a page of that node's children, and a page of nodes below them.
     * The top has one mention without being named. */
    const uint64_t *opened;
    size_t opened_count;
} TreeRules;

typedef struct {
    /* Made of the names on its path, so it means the same in another selection. The top's is 0. */
    uint64_t id;
    NodeId place;
    uint32_t depth;
    GraphSum flat; /* of the samples whose innermost frame it is */
    GraphSum cum;
    uint32_t omitted_count; /* of its children */
    GraphSum omitted;
} TreeNode;

/* Each node is followed by the trees of its children, largest first. The first node is the top,
 * which has depth 0 and no place. */
typedef VEC(TreeNode) TreeExcerpt;

TreeExcerpt tree_excerpt_new(NodeTable *table, const TreeRules *rules);

static inline void tree_excerpt_clear(TreeExcerpt *excerpt)
{
    vec_clear(excerpt);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TreeExcerpt, tree_excerpt_clear)
