#include "model/function_totals.h"

#include "model/graph.h"

FunctionTotals function_totals_new(const Profile *profile, bool by_cum)
{
    g_autoptr(NodeTable) table =
        node_table_new(profile, &(NodeRules){.granularity = GRANULARITY_FUNCTIONS});
    g_autoptr(Graph) graph = graph_new(table, false, false);
    graph_sort(graph, by_cum);

    FunctionTotals totals = {0};
    Estimate whole = profile_total(profile);
    vec_each (row, &graph->nodes) {
        const Node *node = node_get(table, row->id);
        Estimate flat = {row->flat.value, row->flat.variance};
        Estimate cum = {row->cum.value, row->cum.variance};
        vec_push(&totals, (FunctionTotal){
                              .name = node->name,
                              .file = node_file(table, node),
                              .module = node_module(table, node),
                              .flat = profile_part(profile, flat, whole),
                              .cum = profile_part(profile, cum, whole),
                          });
    }
    return totals;
}
