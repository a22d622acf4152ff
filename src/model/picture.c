#include "model/picture.h"

void spread_add(Spread *spread, int64_t part)
{
    double size = (double)graph_magnitude(part);
    spread->parts++;
    spread->sum += size;
    spread->sum_of_logs += part ? size * log2(size) : 0;
}

/* In bits. */
static double entropy(Spread spread)
{
    if (spread.parts < 2 || spread.sum <= 0)
        return 0;
    return fmax(0, log2(spread.sum) - spread.sum_of_logs / spread.sum);
}

uint64_t picture_interest(int64_t flat, int64_t cum, Spread callers, Spread callees)
{
    double bits = callers.parts ? entropy(callers) : 1;
    if (callees.parts && flat)
        spread_add(&callees, flat);
    bits += callees.parts ? entropy(callees) : 1;
    double interest = bits * (double)graph_magnitude(cum) + (double)graph_magnitude(flat);
    return interest < 0x1p63 ? (uint64_t)round(interest) : UINT64_MAX;
}

static uint64_t interest_of(const Graph *graph, const GraphNode *node)
{
    Spread callers = {0};
    Spread callees = {0};
    for (uint32_t i = 0; i < node->in.count; i++)
        spread_add(&callers,
                   graph->edges.items[graph->incoming.items[node->in.first + i]].weight.value);
    for (uint32_t i = 0; i < node->out.count; i++)
        spread_add(&callees, graph->edges.items[node->out.first + i].weight.value);
    return picture_interest(node->flat.value, node->cum.value, callers, callees);
}

typedef struct {
    const Graph *graph;
    const uint64_t *interests;
} Ranking;

static int compare_positions(const void *left, const void *right, void *context)
{
    const Ranking *ranking = context;
    const GraphNode *nodes = ranking->graph->nodes.items;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(ranking->interests[b], ranking->interests[a]);
    if (!order)
        order = graph_compare_names(ranking->graph, &nodes[a], &nodes[b]);
    return order ? order : COMPARE(a, b);
}

uint32_t *picture_order(const Graph *graph)
{
    size_t count = graph->nodes.count;
    g_autofree uint64_t *interests = g_new(uint64_t, count + 1);
    uint32_t *positions = g_new(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++) {
        interests[i] = interest_of(graph, &graph->nodes.items[i]);
        positions[i] = i;
    }
    qsort_r(positions, count, sizeof *positions, compare_positions, &(Ranking){graph, interests});
    return positions;
}

size_t picture_fit(const NodeTags *tags, size_t count, size_t node_limit)
{
    size_t boxes = 0;
    uint32_t fitting = 0;
    while (fitting < count && (!node_limit || boxes < node_limit))
        boxes += 1 + node_tags_count(tags, fitting++);
    return fitting;
}

Picture *picture_new(Graph *graph, NodeTags *tags)
{
    Picture *picture = g_new(Picture, 1);
    *picture = (Picture){graph, tags, picture_order(graph)};
    graph_select(graph, picture->tag_ids, graph->nodes.count);
    return picture;
}

void picture_free(Picture *picture)
{
    graph_free(picture->graph);
    g_clear_pointer(&picture->tags, node_tags_free);
    g_free(picture->tag_ids);
    g_free(picture);
}
