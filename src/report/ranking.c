#include "report/ranking.h"

#include "report/graph_options.h"
#include "report/legend.h"
#include "report/print.h"

#include <inttypes.h>

Ranking ranking_without_graph(NodeTable *table, const ReportOptions *options)
{
    return (Ranking){
        .profile = table->profile,
        .options = options,
        .table = table,
        .scale = scale_new(table->profile, options),
        .total = profile_total(table->profile),
    };
}

Ranking *ranking_new(const Profile *profile, const ReportOptions *options, int64_t screenful)
{
    NodeRules rules = graph_options_rules(options);
    NodeTable *table = node_table_new(profile, &rules);
    Graph *graph = graph_new(table, options->mean, options->drop_negative);
    graph_options_set_cutoffs(graph, options);
    graph_drop_light_nodes(graph);
    graph_sort(graph, options->by_cum);
    graph_keep_first(graph,
                     report_limit(options, options->row_count, screenful, graph->nodes.count));

    Ranking *ranking = g_new(Ranking, 1);
    *ranking = ranking_without_graph(table, options);
    ranking->graph = graph;
    ranking->row_count = graph->nodes.count;
    scale_fit(&ranking->scale, graph, false);
    return ranking;
}

void ranking_free(Ranking *ranking)
{
    graph_free(ranking->graph);
    node_table_free(ranking->table);
    g_free(ranking);
}

static void add_nodes_without_rows(Ranking *ranking)
{
    Graph *graph = ranking->graph;
    g_auto(Arena) scratch = {0};
    bool *has_row = arena_new(&scratch, bool, ranking->table->nodes.count);
    vec_each (node, &graph->nodes)
        has_row[node->id.index] = true;
    for (uint32_t id = 0; id < ranking->table->nodes.count; id++) {
        if (!has_row[id])
            vec_push(&graph->nodes, (GraphNode){.id = {id}});
    }
}

static void drop_needless_nodes(Ranking *ranking)
{
    Graph *graph = ranking->graph;
    g_auto(Arena) scratch = {0};
    uint32_t *positions = arena_new(&scratch, uint32_t, graph->nodes.count);
    size_t kept = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        const GraphNode *node = &graph->nodes.items[i];
        if (i < ranking->row_count || node->in.count || node->out.count)
            positions[kept++] = i;
    }
    if (kept < graph->nodes.count)
        graph_select(graph, positions, kept);
}

void ranking_link(Ranking *ranking, const uint8_t *wants)
{
    bool is_wanted = false;
    for (size_t i = 0; i < ranking->row_count; i++)
        is_wanted |= wants[i] != 0;
    if (!is_wanted)
        return;

    Graph *graph = ranking->graph;
    if (!graph->trim.light_nodes && !graph->trim.surplus_nodes)
        add_nodes_without_rows(ranking);
    g_auto(Arena) scratch = {0};
    uint8_t *all_wants = arena_new(&scratch, uint8_t, graph->nodes.count);
    memcpy(all_wants, wants, ranking->row_count);
    graph_link(graph, all_wants);
    graph_drop_light_edges(graph);
    drop_needless_nodes(ranking);
}

static Estimate divide(const Ranking *ranking, Estimate estimate)
{
    double ratio = ranking->scale.ratio;
    return (Estimate){scale_divide(&ranking->scale, estimate.value),
                      ranking->options->mean ? 0 : estimate.variance * ratio * ratio};
}

Estimate ranking_estimate(const Ranking *ranking, GraphSum sum)
{
    Estimate part = {graph_figure(sum), sum.variance};
    return divide(ranking, profile_part(ranking->profile, part, ranking->total));
}

bool ranking_has_errors(const Ranking *ranking)
{
    return ranking->profile->is_recorded && !ranking->options->mean &&
           estimate_error(ranking->total) > 0;
}

/* Scripts take all that follows pprof's column heads for rows, so warnings about its kind of
 * profile go before them. Those about a trace go last, where they stay in sight. */
void ranking_print_heading(const Ranking *ranking, FILE *out)
{
    g_autoptr(GPtrArray) legend =
        legend_of_graph(ranking->graph, ranking->options, &ranking->scale, false);
    legend_print(legend, out);
    if (ranking_has_errors(ranking)) {
        print_line(out, "Sampled total: %s ±%s",
                   scale_text(&ranking->scale, ranking->total.value).text,
                   scale_text(&ranking->scale, estimate_error(ranking->total)).text);
    }
    if (!ranking->profile->is_recorded) {
        vec_each (note, &ranking->profile->notes)
            print_line(out, "warning: %s", *note);
    }
}

void ranking_print_ending(const Ranking *ranking, FILE *out)
{
    if (ranking->profile->is_recorded)
        print_notes(out, &ranking->profile->notes);
}

static void put_estimate(const Ranking *ranking, json_t *object, const char *key, Estimate estimate,
                         bool is_sampled)
{
    json_put_figure(object, key, estimate,
                    ranking->profile->is_recorded && !(is_sampled && ranking->options->mean));
}

json_t *ranking_json(const Ranking *ranking)
{
    const Profile *profile = ranking->profile;
    GraphSum sum = {0};
    vec_each (sample, &profile->samples)
        graph_sum_add(&sum, graph_sum_of(profile, sample, ranking->options->mean));
    Estimate total = {graph_figure(sum), ranking->total.variance};

    json_t *root = json_object();
    ValueType type = profile->types.items[profile->chosen];
    json_put_text(root, "measure", profile_text(profile, type.name));
    json_put_text(root, "unit", profile_text(profile, type.unit));
    put_estimate(ranking, root, "total", divide(ranking, total), total.variance > 0);
    json_put_integer(root, "whole", scale_divide(&ranking->scale, ranking->scale.whole));
    json_put_array(root, "functions");
    json_put(root, "warnings", json_notes(&profile->notes));
    return root;
}

void ranking_put_identity(const Ranking *ranking, json_t *object, const GraphNode *graph_node)
{
    const Node *node = node_get(ranking->table, graph_node->id);
    Granularity granularity = ranking->options->granularity;
    json_put_text(object, "name",
                  *node->name ? node->name : node_name(ranking->table, graph_node->id));
    json_put_text(object, "file", node_file(ranking->table, node));
    json_put_text(object, "module", node_module(ranking->table, node));
    if (granularity == GRANULARITY_LINES || granularity == GRANULARITY_ADDRESSES)
        json_put(object, "line", json_integer_if(node->line != 0, node->line));
    if (node->column)
        json_put_integer(object, "column", node->column);
    if (granularity == GRANULARITY_ADDRESSES) {
        g_autofree char *address = g_strdup_printf("0x%" PRIx64, node->address);
        json_put_text(object, "address", node->address ? address : NULL);
    }
}

void ranking_put_row(const Ranking *ranking, json_t *object, const GraphNode *node)
{
    ranking_put_identity(ranking, object, node);
    put_estimate(ranking, object, "flat", ranking_estimate(ranking, node->flat),
                 node->flat.variance > 0);
    put_estimate(ranking, object, "cum", ranking_estimate(ranking, node->cum),
                 node->cum.variance > 0);
}
