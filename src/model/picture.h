/* What a drawing shows of a call graph or a call tree: the nodes that tell the most, joined up.
 *
 * A node is shown only together with a root that leads to it, and trimming never cuts that path.
 * Stacks that have different roots and nothing in common stay separate pieces. */
#pragma once

#include "model/node_tags.h"

typedef struct {
    size_t node_limit; /* 0 for none. Nodelets use it up too */
    bool drop_negative;
    bool every_label; /* as in node_tags_new() */
} PictureRules;

typedef struct {
    Graph *graph;      /* the most telling node first */
    NodeTags *tags;    /* may be NULL */
    uint32_t *tag_ids; /* for each position, the node's number in `tags` */
} Picture;

/* Each takes over a graph from graph_new() whose cutoffs are set. Of that, the tree uses only the
 * table, the cutoffs and `mean`. */
Picture *picture_of_graph(Graph *graph, PictureRules rules);
Picture *picture_of_tree(Graph *graph, PictureRules rules);

void picture_free(Picture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)

/* For those two. */

/* How a cost divides among some parts. All zeroes has none. */
typedef struct {
    size_t parts;
    double sum;
    double sum_of_logs; /* each times its part */
} Spread;

void spread_add(Spread *spread, int64_t part);

/* How much a node tells. Roots and leaves count for much, and so do the places where costs meet or
 * part; a node that only passes its cost on counts for nothing. */
uint64_t picture_interest(int64_t flat, int64_t cum, Spread callers, Spread callees);

/* The positions of a linked graph, the most telling first. The caller frees them. */
uint32_t *picture_order(const Graph *graph);

/* How many of `count` nodes, numbered from 0 in `tags`, fit the limit with their nodelets. */
size_t picture_fit(const NodeTags *tags, size_t count, size_t node_limit);

/* Takes over a linked graph, whose positions are the numbers in `tags`, and those. */
Picture *picture_new(Graph *graph, NodeTags *tags);
