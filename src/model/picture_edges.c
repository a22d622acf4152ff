#include "model/picture_edges.h"

/* The most edges that all searches for other paths look at. */
#define SEARCH_BUDGET INT64_C(30000000)

static uint64_t weight_of(const GraphEdge *edge)
{
    return graph_magnitude(edge->weight.value);
}

/* Returns how many went. */
static size_t drop_edges(Graph *graph, const bool *is_dropped)
{
    size_t count = graph->edges.count;
    graph->edges.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_dropped[i])
            graph->edges.items[graph->edges.count++] = graph->edges.items[i];
    }
    if (graph->edges.count < count)
        graph_index_edges(graph);
    return count - graph->edges.count;
}

/* Light edges. */

typedef struct {
    const Graph *graph;
    bool *is_dropped;
    bool *is_reached;
    VEC(uint32_t) pending; /* nodes */
    GSequence *frontier;   /* dropped edges from reached nodes, heaviest first */
} Reach;

static int compare_edges(const void *left, const void *right, G_GNUC_UNUSED void *context)
{
    const GraphEdge *a = left, *b = right;
    return weight_of(a) != weight_of(b) ? COMPARE(weight_of(b), weight_of(a)) : COMPARE(a, b);
}

static void mark_reached(Reach *reach, uint32_t position)
{
    if (!reach->is_reached[position])
        vec_push(&reach->pending, position);
    reach->is_reached[position] = true;
}

/* Reaches all that the marked nodes lead to, taking a dropped edge back when no other will do. */
static void spread(Reach *reach)
{
    GraphEdge *edges = reach->graph->edges.items;
    while (reach->pending.count || !g_sequence_is_empty(reach->frontier)) {
        if (!reach->pending.count) {
            GSequenceIter *heaviest = g_sequence_get_begin_iter(reach->frontier);
            const GraphEdge *edge = g_sequence_get(heaviest);
            g_sequence_remove(heaviest);
            reach->is_dropped[edge - edges] = reach->is_reached[edge->callee];
            mark_reached(reach, edge->callee);
            continue;
        }
        Span out = reach->graph->nodes.items[reach->pending.items[--reach->pending.count]].out;
        for (uint32_t i = out.first; i < out.first + out.count; i++) {
            if (!reach->is_dropped[i])
                mark_reached(reach, edges[i].callee);
            else if (!reach->is_reached[edges[i].callee])
                g_sequence_insert_sorted(reach->frontier, &edges[i], compare_edges, NULL);
        }
    }
}

static int compare_by_cum(const void *left, const void *right, void *context)
{
    const GraphNode *nodes = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(nodes[a].in.count > 0, nodes[b].in.count > 0);
    if (!order)
        order = COMPARE(graph_magnitude(nodes[b].cum.value), graph_magnitude(nodes[a].cum.value));
    return order ? order : COMPARE(a, b);
}

/* Roots are the nodes with no callers and then, for cycles that nothing enters, the heaviest. */
static void keep_paths_from_roots(const Graph *graph, bool *is_dropped)
{
    size_t count = graph->nodes.count;
    bool *is_reached = g_new0(bool, count + 1);
    uint32_t *order = g_new(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_by_cum, graph->nodes.items);

    Reach reach = {graph, is_dropped, is_reached, .frontier = g_sequence_new(NULL)};
    for (size_t i = 0; i < count; i++) {
        mark_reached(&reach, order[i]);
        if (i + 1 == count || graph->nodes.items[order[i + 1]].in.count)
            spread(&reach);
    }
    g_sequence_free(reach.frontier);
    vec_clear(&reach.pending);
    g_free(is_reached);
    g_free(order);
}

static uint32_t find_piece(uint32_t *pieces, uint32_t position)
{
    while (pieces[position] != position)
        position = pieces[position] = pieces[pieces[position]];
    return position;
}

/* False if its ends were in one piece already. */
static bool join(uint32_t *pieces, const GraphEdge *edge)
{
    uint32_t a = find_piece(pieces, edge->caller), b = find_piece(pieces, edge->callee);
    pieces[b] = a;
    return a != b;
}

static int compare_edge_pointers(const void *left, const void *right)
{
    return compare_edges(*(const void *const *)left, *(const void *const *)right, NULL);
}

static void keep_pieces_joined(const Graph *graph, bool *is_dropped)
{
    uint32_t *pieces = g_new(uint32_t, graph->nodes.count + 1);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        pieces[i] = i;
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();
    vec_each (edge, &graph->edges) {
        if (is_dropped[edge - graph->edges.items])
            g_ptr_array_add(dropped, edge);
        else
            join(pieces, edge);
    }
    g_ptr_array_sort(dropped, compare_edge_pointers);
    for (unsigned i = 0; i < dropped->len; i++) {
        const GraphEdge *edge = dropped->pdata[i];
        is_dropped[edge - graph->edges.items] = !join(pieces, edge);
    }
    g_free(pieces);
}

void picture_drop_light_edges(Graph *graph)
{
    bool *is_dropped = g_new0(bool, graph->edges.count + 1);
    for (size_t i = 0; i < graph->edges.count; i++)
        is_dropped[i] = weight_of(&graph->edges.items[i]) < (uint64_t)graph->trim.edge_cutoff;
    keep_paths_from_roots(graph, is_dropped);
    keep_pieces_joined(graph, is_dropped);
    graph->trim.light_edges = drop_edges(graph, is_dropped);
    g_free(is_dropped);
}

/* Redundant edges. */

typedef struct {
    const Graph *graph;
    const bool *is_dropped;
    uint32_t *seen_in; /* for each node, the number of the last search that came to it */
    uint32_t *queue;
    uint32_t number;
    int64_t budget;
} Search;

/* Looks backwards from the edge's callee for its caller. */
static bool has_other_path(Search *search, uint32_t edge)
{
    const Graph *graph = search->graph;
    uint32_t start = graph->edges.items[edge].callee;
    size_t end = 0;
    search->queue[end++] = start;
    search->seen_in[start] = ++search->number;
    for (size_t at = 0; at < end && search->budget > 0; at++) {
        Span in = graph->nodes.items[search->queue[at]].in;
        search->budget -= in.count;
        for (uint32_t i = 0; i < in.count; i++) {
            uint32_t other = graph->incoming.items[in.first + i];
            uint32_t caller = graph->edges.items[other].caller;
            if (other == edge || search->is_dropped[other] ||
                search->seen_in[caller] == search->number)
                continue;
            if (caller == graph->edges.items[edge].caller)
                return true;
            search->seen_in[caller] = search->number;
            search->queue[end++] = caller;
        }
    }
    return false;
}

void picture_drop_redundant_edges(Graph *graph)
{
    bool *is_dropped = g_new0(bool, graph->edges.count + 1);
    uint32_t *seen_in = g_new0(uint32_t, graph->nodes.count + 1);
    uint32_t *queue = g_new(uint32_t, graph->nodes.count + 1);
    Search search = {graph, is_dropped, seen_in, queue, .budget = SEARCH_BUDGET};
    /* The least telling nodes, and their lightest edges, go first. */
    for (size_t position = graph->nodes.count; position-- > 0;) {
        Span in = graph->nodes.items[position].in;
        for (uint32_t i = in.count; i-- > 0;) {
            uint32_t edge = graph->incoming.items[in.first + i];
            if (!graph->edges.items[edge].is_residual)
                break;
            is_dropped[edge] = has_other_path(&search, edge);
        }
    }
    drop_edges(graph, is_dropped);
    g_free(is_dropped);
    g_free(seen_in);
    g_free(queue);
}
