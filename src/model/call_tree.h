/* The call tree of a profile: one node for each distinct path from the root of a stack.
 *
 * A tree may have nearly as many nodes as the profile has frames, so it is walked and never stored.
 * The walk needs memory only for the samples, and callers keep the nodes that they want. */
#pragma once

#include "model/graph.h"

/* A sample on its way from its root to its leaf. */
typedef struct {
    int64_t value;
    uint32_t sample;
    NodeId place; /* its frame in the node being visited */

    uint32_t next_location; /* counts along the profile's `stacks`, to `end_location` */
    uint32_t end_location;
    Span frames; /* what is left of the present location */
    NodeId next_place;
    uint32_t child;
} CallTreeSample;

typedef struct {
    uint32_t id;    /* dense, and greater than its parent's */
    uint32_t key;   /* what its frames have in common */
    uint32_t depth; /* 1 for the roots of stacks */
    /* The depth of the last node on its path, itself included, that was not always inlined. */
    uint32_t call_depth;
    /* In the walk's `samples`. The run holds the same samples until the walk is freed, and lies
     * inside the runs of the node's ancestors. Those that end in the node come first. */
    Span samples;
    uint32_t flat_samples;
    GraphSum flat;
    GraphSum cum;
} CallTreeNode;

typedef struct {
    CallTreeNode node;          /* the one being visited */
    VEC(CallTreeNode) children; /* its children, whose flat figures are not known yet */
    CallTreeSample *samples;

    const NodeTable *table;
    const uint32_t *keys;
    bool mean;
    bool is_inverted;
    uint32_t node_count;
    VEC(CallTreeNode) pending;
    CallTreeSample *spare;
    uint32_t *child_of_key;
} CallTreeWalk;

/* Frames are told apart by their NodeId or, unless `keys` is NULL, by its entry there, which must
 * be no more than the number of the table's nodes. Borrows both. */
CallTreeWalk *call_tree_walk_new(const NodeTable *table, const uint32_t *keys, bool mean);
void call_tree_walk_free(CallTreeWalk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTreeWalk, call_tree_walk_free)

/* Before the first step: the node that it will visit, whose samples are all the walk's. */
static inline const CallTreeNode *call_tree_walk_top(const CallTreeWalk *walk)
{
    return &walk->pending.items[0];
}

#define CALL_TREE_NO_PIVOT UINT32_MAX

/* Call it before the first step, if at all. An inverted walk goes from leaves to roots, and its
 * `call_depth` means nothing. With a key as `pivot`, samples start at their outermost frame that
 * has it, and those with none are left out. */
void call_tree_walk_reroute(CallTreeWalk *walk, bool is_inverted, uint32_t pivot);

/* Moves a copy of a sample on to its next frame, and gives that frame's key; false at its end. */
bool call_tree_walk_read(const CallTreeWalk *walk, CallTreeSample *sample, uint32_t *key);

/* Leaves out one of the present `children`, with all that is under it. */
void call_tree_walk_skip(CallTreeWalk *walk, const CallTreeNode *child);

/* Visits the next node, depth first and parents first; false after the last. The first has id 0 and
 * depth 0 and stands for no frame: the roots are its children, and empty stacks end in it. */
bool call_tree_walk_next(CallTreeWalk *walk);

static inline bool call_tree_is_ancestor(const CallTreeNode *above, const CallTreeNode *below)
{
    return above->depth < below->depth &&
           below->samples.first - above->samples.first < above->samples.count;
}
