/* A profile summed by node, and by call from one node to another.
 *
 * A node's figures do not depend on which other nodes are kept, but its edges do. So a graph starts
 * with no edges, is trimmed, and is linked last, when few nodes are left:
 *
 *     graph_new, graph_drop_light_nodes, graph_sort, graph_keep_first, graph_link,
 *     graph_drop_light_edges
 *
 * A node's *position* is its index in `nodes`. */
#pragma once

#include "model/node.h"

typedef struct {
    int64_t value;
    int64_t count; /* the sum of the samples' divisors under --mean; or else 0 */
    double variance;
} GraphSum;

/* The figure to show: a mean is divided only here. Order and cutoffs go by the undivided value. */
static inline int64_t graph_figure(GraphSum sum)
{
    if (sum.count == -1)
        return -MAX(sum.value, -INT64_MAX);
    return sum.count ? sum.value / sum.count : sum.value;
}

static inline uint64_t graph_magnitude(int64_t value)
{
    return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static inline void graph_sum_add(GraphSum *sum, GraphSum term)
{
    if (__builtin_add_overflow(sum->value, term.value, &sum->value))
        sum->value = term.value > 0 ? INT64_MAX : INT64_MIN;
    if (__builtin_add_overflow(sum->count, term.count, &sum->count))
        sum->count = term.count > 0 ? INT64_MAX : INT64_MIN;
    sum->variance += term.variance;
}

/* What one sample adds. One with neither a value nor a count is not part of a graph. */
static inline GraphSum graph_sum_of(const Profile *profile, const Sample *sample, bool mean)
{
    Estimate value = profile_value(profile, sample);
    return (GraphSum){value.value, mean ? profile_divisor(profile, sample) : 0, value.variance};
}

typedef struct {
    NodeId id;     /* in a call tree, several nodes have the same */
    GraphSum flat; /* of the samples in which it is innermost */
    GraphSum cum;  /* of those in which it appears, however often */
    Span out;      /* in `edges`, heaviest first */
    Span in;       /* in `incoming`, heaviest first */
} GraphNode;

typedef struct {
    uint32_t caller; /* positions */
    uint32_t callee;
    GraphSum weight;  /* of the samples in which it appears, however often; with no variance */
    bool is_inline;   /* in every sample */
    bool is_residual; /* in some sample, it passes over nodes that are not in the graph */
} GraphEdge;

/* What trimming did, for the legend. */
typedef struct {
    int64_t node_cutoff;
    int64_t edge_cutoff;
    size_t light_nodes; /* dropped for being under their cutoff */
    size_t light_edges;
    size_t surplus_nodes; /* dropped by graph_keep_first() */
} GraphTrim;

typedef struct {
    NodeTable *table; /* borrowed */
    bool mean;
    VEC(GraphNode) nodes;
    VEC(GraphEdge) edges;   /* by caller */
    VEC(uint32_t) incoming; /* indices of edges, by callee */
    GraphTrim trim;
} Graph;

/* The nodes that have a value, in no order and with no edges. `drop_negative` leaves out those
 * whose flat value is negative or, if that is 0, whose cum is. */
Graph *graph_new(NodeTable *table, bool mean, bool drop_negative);

/* For another builder, which g_new0()s a graph, pushes nodes and edges, and calls this: it sorts
 * the edges and fills `incoming` and the nodes' spans. Call it again after changing the edges. */
void graph_index_edges(Graph *graph);

void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

/* Sets the cutoffs in `trim` to these parts of the sum of the nodes' flat values. */
void graph_set_cutoffs(Graph *graph, double node_fraction, double edge_fraction);

/* Leaves the nodes at these positions, in this order, and the edges between them. */
void graph_select(Graph *graph, const uint32_t *positions, size_t count);

/* Each of these is a graph_select(). The first two, like the last, keep count in `trim`. */
void graph_drop_light_nodes(Graph *graph);
void graph_keep_first(Graph *graph, size_t count); /* 0 keeps all */
void graph_sort(Graph *graph, bool by_cum);        /* largest magnitude first, then by name */

/* Sets trim.light_edges to the number that this call drops. */
void graph_drop_light_edges(Graph *graph);

typedef enum {
    GRAPH_WANTS_CALLERS = 1 << 0,
    GRAPH_WANTS_CALLEES = 1 << 1,
} GraphWant;

/* Replaces the edges with those of the samples as they are without the frames whose nodes are not
 * in the graph. No node calls itself. Not for call trees. `wants` has GraphWant bits for each
 * position, and an edge that neither end wants costs nothing; NULL wants all. */
void graph_link(Graph *graph, const uint8_t *wants);

/* Orders two nodes as their names do. */
int graph_compare_names(const Graph *graph, const GraphNode *a, const GraphNode *b);

/* For each position node_name(), followed by " (MODULE)" if only that tells it from another in the
 * graph, as happens in a trace. The caller frees them with g_strfreev(). */
char **graph_names(const Graph *graph);
