/* Sums the samples by node. */
#include "model/graph.h"

#include "model/graph_frames.h"
#include "model/graph_shares.h"

/* All that most frames touch, kept small so that it stays in the cache. */
typedef struct {
    int64_t value;
    uint32_t last_sample; /* its index plus one, so that recursion counts once */
} Cumulative;

/* By node id. */
typedef struct {
    GraphSum *flat;
    Cumulative *cum;
    GraphSum *cum_rest; /* the count and the variance */
} Share;

typedef struct {
    const Graph *graph;
    const GraphFrames *frames;
    Share *shares;
    size_t share_count;
} Summing;

static void add_stack(Share share, GraphStack stack, GraphSum term, uint32_t number)
{
    GraphSum *flat = &share.flat[*vec_last(&stack) >> GRAPH_FRAME_SHIFT];
    __builtin_prefetch(flat, 1);
    GraphSum rest = {.count = term.count, .variance = term.variance};
    bool has_rest = rest.count || rest.variance > 0;
    for (size_t i = 0; i < stack.count; i++) {
        uint32_t id = stack.items[i] >> GRAPH_FRAME_SHIFT;
        Cumulative *node = &share.cum[id];
        /* Recursion is too common to be predicted, so a repeated frame adds 0. */
        bool is_first = node->last_sample != number;
        GraphSum sum = {.value = node->value};
        graph_sum_add(&sum, (GraphSum){.value = term.value & -(int64_t)is_first});
        node->value = sum.value;
        node->last_sample = number;
        if (G_UNLIKELY(has_rest) && is_first)
            graph_sum_add(&share.cum_rest[id], rest);
    }
    graph_sum_add(flat, term);
}

static void sum_share(void *context, size_t index)
{
    const Summing *summing = context;
    const Profile *profile = summing->graph->table->profile;
    size_t count = summing->graph->table->nodes.count;
    Share share = {g_new0(GraphSum, count), g_new0(Cumulative, count), g_new0(GraphSum, count)};
    summing->shares[index] = share;

    GraphStack stack = {0};
    Span samples = graph_share(profile, index, summing->share_count);
    for (uint32_t i = samples.first; i < samples.first + samples.count; i++) {
        const Sample *sample = &profile->samples.items[i];
        GraphSum term = graph_sum_of(profile, sample, summing->graph->mean);
        if (!sample->stack.count || !(term.value || term.count))
            continue;
        graph_frames_read(summing->frames, sample, &stack);
        add_stack(share, stack, term, i + 1);
    }
    vec_clear(&stack);
}

Graph *graph_new(NodeTable *table, bool mean, bool drop_negative)
{
    Graph *graph = g_new0(Graph, 1);
    graph->table = table;
    graph->mean = mean;

    size_t share_count = graph_share_count(table->profile);
    g_auto(Arena) scratch = {0};
    Share *shares = arena_new(&scratch, Share, share_count);
    g_auto(GraphFrames) frames = graph_frames_new(table, NULL);
    parallel_run(share_count, sum_share, &(Summing){graph, &frames, shares, share_count});

    for (uint32_t id = 0; id < table->nodes.count; id++) {
        GraphNode node = {.id = {id}};
        for (size_t i = 0; i < share_count; i++) {
            graph_sum_add(&node.flat, shares[i].flat[id]);
            graph_sum_add(&node.cum, (GraphSum){.value = shares[i].cum[id].value});
            graph_sum_add(&node.cum, shares[i].cum_rest[id]);
        }
        int64_t telling = node.flat.value ? node.flat.value : node.cum.value;
        if (telling > 0 || (telling < 0 && !drop_negative))
            vec_push(&graph->nodes, node);
    }
    for (size_t i = 0; i < share_count; i++) {
        g_free(shares[i].flat);
        g_free(shares[i].cum);
        g_free(shares[i].cum_rest);
    }
    return graph;
}
