/* Sums the samples by node. */
#include "model/graph.h"

#include "model/graph_shares.h"

typedef struct {
    GraphSum sum;
    uint32_t last_sample; /* its index plus one, so that recursion counts once */
} Cumulative;

/* By node id. */
typedef struct {
    GraphSum *flat;
    Cumulative *cum;
} Share;

typedef struct {
    const Graph *graph;
    Share *shares;
    size_t share_count;
} Summing;

static void sum_share(void *context, size_t index)
{
    const Summing *summing = context;
    const NodeTable *table = summing->graph->table;
    const Profile *profile = table->profile;
    const Span *locations = table->locations;
    const NodeId *frames = table->frames.items;
    GraphSum *flat = g_new0(GraphSum, table->nodes.count);
    Cumulative *cum = g_new0(Cumulative, table->nodes.count);
    summing->shares[index] = (Share){flat, cum};

    Span share = graph_share(profile, index, summing->share_count);
    for (uint32_t number = share.first + 1; number <= share.first + share.count; number++) {
        const Sample *sample = &profile->samples.items[number - 1];
        GraphSum term = graph_sum_of(profile, sample, summing->graph->mean);
        if (!sample->stack.count || !(term.value || term.count))
            continue;
        const LocationId *at = profile->stacks.items + sample->stack.first;
        graph_sum_add(&flat[frames[locations[at->index].first].index], term);
        for (const LocationId *end = at + sample->stack.count; at < end; at++) {
            Span run = locations[at->index];
            for (uint32_t i = run.first; i < run.first + run.count; i++) {
                Cumulative *node = &cum[frames[i].index];
                if (node->last_sample != number)
                    graph_sum_add(&node->sum, term);
                node->last_sample = number;
            }
        }
    }
}

Graph *graph_new(NodeTable *table, bool mean, bool drop_negative)
{
    Graph *graph = g_new0(Graph, 1);
    graph->table = table;
    graph->mean = mean;

    size_t share_count = graph_share_count(table->profile);
    g_autofree Share *shares = g_new0(Share, share_count);
    parallel_run(share_count, sum_share, &(Summing){graph, shares, share_count});

    for (uint32_t id = 0; id < table->nodes.count; id++) {
        GraphNode node = {.id = {id}};
        for (size_t i = 0; i < share_count; i++) {
            graph_sum_add(&node.flat, shares[i].flat[id]);
            graph_sum_add(&node.cum, shares[i].cum[id].sum);
        }
        int64_t telling = node.flat.value ? node.flat.value : node.cum.value;
        if (telling > 0 || (telling < 0 && !drop_negative))
            vec_push(&graph->nodes, node);
    }
    for (size_t i = 0; i < share_count; i++) {
        g_free(shares[i].flat);
        g_free(shares[i].cum);
    }
    return graph;
}
