/* Ordering and trimming. graph_nodes.c and graph_edges.c read the samples. */
#include "model/graph.h"

#include "base/text.h"

#define DROPPED UINT32_MAX

void graph_free(Graph *graph)
{
    if (!graph)
        return;
    vec_clear(&graph->nodes);
    vec_clear(&graph->edges);
    vec_clear(&graph->incoming);
    g_free(graph);
}

static int compare_sums(GraphSum a, GraphSum b)
{
    return COMPARE(graph_magnitude(b.value), graph_magnitude(a.value));
}

static const char *module_of(const Graph *graph, const GraphNode *node)
{
    return node_module(graph->table, node_get(graph->table, node->id));
}

int graph_compare_names(const Graph *graph, const GraphNode *a, const GraphNode *b)
{
    /* Addresses come first in names, and mostly spare us making them. */
    uint64_t left = node_get(graph->table, a->id)->address;
    uint64_t right = node_get(graph->table, b->id)->address;
    if (left && right && left != right)
        return COMPARE(left, right);
    return strcmp(node_name(graph->table, a->id), node_name(graph->table, b->id));
}

static int compare_ends(const Graph *graph, uint32_t a, uint32_t b)
{
    int order = graph_compare_names(graph, &graph->nodes.items[a], &graph->nodes.items[b]);
    return order ? order : COMPARE(a, b);
}

static int compare_outgoing(const void *left, const void *right, void *graph)
{
    const GraphEdge *a = left, *b = right;
    int order = compare_sums(a->weight, b->weight);
    return order ? order : compare_ends(graph, a->callee, b->callee);
}

static int compare_incoming(const void *left, const void *right, void *context)
{
    const Graph *graph = context;
    const GraphEdge *a = &graph->edges.items[*(const uint32_t *)left];
    const GraphEdge *b = &graph->edges.items[*(const uint32_t *)right];
    int order = compare_sums(a->weight, b->weight);
    return order ? order : compare_ends(graph, a->caller, b->caller);
}

/* Gives each node empty spans, with room after them for its edges. */
static void lay_out_spans(Graph *graph)
{
    vec_each (node, &graph->nodes)
        node->in = node->out = (Span){0};
    vec_each (edge, &graph->edges) {
        graph->nodes.items[edge->caller].out.count++;
        graph->nodes.items[edge->callee].in.count++;
    }
    uint32_t out = 0, in = 0;
    vec_each (node, &graph->nodes) {
        out += node->out.count;
        in += node->in.count;
        node->out = (Span){out - node->out.count, 0};
        node->in = (Span){in - node->in.count, 0};
    }
}

void graph_index_edges(Graph *graph)
{
    lay_out_spans(graph);
    size_t count = graph->edges.count;
    graph->incoming.count = 0;
    if (!count)
        return;

    GraphEdge *edges = g_new0(GraphEdge, count);
    vec_each (edge, &graph->edges) {
        Span *out = &graph->nodes.items[edge->caller].out;
        edges[out->first + out->count++] = *edge;
    }
    g_free(graph->edges.items);
    graph->edges.items = edges;
    graph->edges.capacity = count;
    vec_each (node, &graph->nodes)
        qsort_r(edges + node->out.first, node->out.count, sizeof *edges, compare_outgoing, graph);

    vec_extend_to(&graph->incoming, count);
    uint32_t *incoming = graph->incoming.items;
    for (uint32_t i = 0; i < count; i++) {
        Span *in = &graph->nodes.items[edges[i].callee].in;
        incoming[in->first + in->count++] = i;
    }
    vec_each (node, &graph->nodes)
        qsort_r(incoming + node->in.first, node->in.count, sizeof *incoming, compare_incoming,
                graph);
}

void graph_select(Graph *graph, const uint32_t *positions, size_t count)
{
    g_auto(Arena) scratch = {0};
    uint32_t *moved_to = arena_new(&scratch, uint32_t, graph->nodes.count);
    memset(moved_to, 0xff, graph->nodes.count * sizeof *moved_to);
    GraphNode *nodes = g_new(GraphNode, count);
    for (uint32_t i = 0; i < count; i++) {
        nodes[i] = graph->nodes.items[positions[i]];
        moved_to[positions[i]] = i;
    }
    g_free(graph->nodes.items);
    graph->nodes.items = nodes;
    graph->nodes.count = graph->nodes.capacity = count;

    size_t kept = 0;
    vec_each (edge, &graph->edges) {
        edge->caller = moved_to[edge->caller];
        edge->callee = moved_to[edge->callee];
        if (edge->caller != DROPPED && edge->callee != DROPPED)
            graph->edges.items[kept++] = *edge;
    }
    graph->edges.count = kept;
    graph_index_edges(graph);
}

static uint32_t *list_positions(const Graph *graph, Arena *arena)
{
    uint32_t *positions = arena_new(arena, uint32_t, graph->nodes.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++)
        positions[i] = i;
    return positions;
}

static int64_t part_of(int64_t total, double fraction)
{
    double part = fabs((double)total * fraction);
    return part < 0x1p63 ? (int64_t)part : INT64_MAX;
}

void graph_set_cutoffs(Graph *graph, double node_fraction, double edge_fraction)
{
    GraphSum total = {0};
    vec_each (node, &graph->nodes)
        graph_sum_add(&total, node->flat);
    graph->trim.node_cutoff = part_of(total.value, node_fraction);
    graph->trim.edge_cutoff = part_of(total.value, edge_fraction);
}

void graph_drop_light_nodes(Graph *graph)
{
    g_auto(Arena) scratch = {0};
    uint32_t *positions = list_positions(graph, &scratch);
    size_t kept = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (graph_magnitude(graph->nodes.items[i].cum.value) >= (uint64_t)graph->trim.node_cutoff)
            positions[kept++] = i;
    }
    if (kept == graph->nodes.count)
        return;
    graph->trim.light_nodes += graph->nodes.count - kept;
    graph_select(graph, positions, kept);
}

void graph_keep_first(Graph *graph, size_t count)
{
    if (!count || count >= graph->nodes.count)
        return;
    g_auto(Arena) scratch = {0};
    uint32_t *positions = list_positions(graph, &scratch);
    graph->trim.surplus_nodes += graph->nodes.count - count;
    graph_select(graph, positions, count);
}

void graph_drop_light_edges(Graph *graph)
{
    size_t kept = 0;
    vec_each (edge, &graph->edges) {
        if (graph_magnitude(edge->weight.value) >= (uint64_t)graph->trim.edge_cutoff)
            graph->edges.items[kept++] = *edge;
    }
    graph->trim.light_edges = graph->edges.count - kept;
    graph->edges.count = kept;
    if (graph->trim.light_edges)
        graph_index_edges(graph);
}

typedef struct {
    const Graph *graph;
    bool by_cum;
} Ordering;

static int compare_nodes(const void *left, const void *right, void *context)
{
    const Ordering *ordering = context;
    const Graph *graph = ordering->graph;
    const GraphNode *a = &graph->nodes.items[*(const uint32_t *)left];
    const GraphNode *b = &graph->nodes.items[*(const uint32_t *)right];
    int flat = compare_sums(a->flat, b->flat), cum = compare_sums(a->cum, b->cum);
    int order = ordering->by_cum ? cum : flat, second = ordering->by_cum ? flat : cum;
    /* pprof's order decides which of equal nodes survive --nodecount. A trace need not follow. */
    if (!order && graph->table->profile->is_recorded)
        order = second;
    if (!order)
        order = graph_compare_names(graph, a, b);
    if (!order)
        order = second;
    if (!order)
        order = strcmp(module_of(graph, a), module_of(graph, b));
    return order ? order : COMPARE(a, b);
}

void graph_sort(Graph *graph, bool by_cum)
{
    g_auto(Arena) scratch = {0};
    uint32_t *positions = list_positions(graph, &scratch);
    qsort_r(positions, graph->nodes.count, sizeof *positions, compare_nodes,
            &(Ordering){graph, by_cum});
    graph_select(graph, positions, graph->nodes.count);
}

/* The names that belong to nodes of several modules. */
static GHashTable *find_namesakes(const Graph *graph)
{
    GHashTable *namesakes = g_hash_table_new(g_str_hash, g_str_equal);
    if (!graph->table->profile->is_recorded)
        return namesakes;
    g_autoptr(GHashTable) modules = g_hash_table_new(g_str_hash, g_str_equal);
    vec_each (node, &graph->nodes) {
        char *name = (char *)node_name(graph->table, node->id);
        const char *module = module_of(graph, node);
        const char *earlier = g_hash_table_lookup(modules, name);
        if (earlier && earlier != module)
            g_hash_table_add(namesakes, name);
        g_hash_table_insert(modules, name, (char *)module);
    }
    return namesakes;
}

char **graph_names(const Graph *graph)
{
    g_autoptr(GHashTable) namesakes = find_namesakes(graph);
    bool has_namesakes = g_hash_table_size(namesakes) > 0;
    char **names = g_new0(char *, graph->nodes.count + 1);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const GraphNode *node = &graph->nodes.items[i];
        const char *name = node_name(graph->table, node->id);
        names[i] = has_namesakes && g_hash_table_contains(namesakes, name)
                       ? g_strdup_printf("%s (%s)", name, text_basename(module_of(graph, node)))
                       : g_strdup(name);
    }
    return names;
}
