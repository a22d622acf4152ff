/* How the cost of each node of a picture divides among its samples' labels, and the few small
 * boxes, or nodelets, that show it. */
#pragma once

#include "model/graph.h"

enum {
    NODELETS_PER_BOX = 4
};

typedef struct NodeTags NodeTags;

/* Numeric labels other than "bytes", and the thread that every sample of a trace names, count only
 * with `every_label`. Borrows the profile. NULL if no sample has a label that counts. */
NodeTags *node_tags_new(const Profile *profile, bool mean, bool every_label);
void node_tags_free(NodeTags *tags);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeTags, node_tags_free)

/* Once for each sample that a node is in. The caller numbers the nodes from 0. */
void node_tags_add(NodeTags *tags, uint32_t node, uint32_t sample, bool is_leaf);

/* Ends the adding, and drops the tags whose flat and cum are both under the cutoff. */
void node_tags_finish(NodeTags *tags, size_t node_count, int64_t cutoff);

/* About how many nodelets a node will have. `tags` may be NULL, here and below. */
size_t node_tags_count(const NodeTags *tags, uint32_t node);

typedef struct {
    const char *text; /* the tags' own; NULL for sizes */
    int64_t low;      /* a range of sizes */
    int64_t high;
    const char *unit;
    int64_t figure;
    bool is_indirect; /* the figure includes callees */
    bool is_nested;   /* these sizes hang from the last text, and not from the node */
} Nodelet;

typedef VEC(Nodelet) Nodelets;

/* Replaces `nodelets` with a node's heaviest texts, each followed by its sizes, and then the sizes
 * that have no text. They divide its flat value or, `by_cum`, its cum. */
void node_tags_choose(const NodeTags *tags, uint32_t node, bool by_cum, Nodelets *nodelets);
