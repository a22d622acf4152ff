#include "report/tree.h"

#include "base/error.h"
#include "report/print.h"
#include "report/ranking.h"

enum {
    SCREENFUL = 80
};

#define RULE "----------------------------------------------------------+-------------"

typedef struct {
    const Ranking *ranking;
    const uint8_t *is_shown; /* for each row */
    char **names;
} Tree;

static const GraphEdge *edge_in(const Graph *graph, const GraphNode *node, uint32_t index)
{
    return &graph->edges.items[graph->incoming.items[node->in.first + index]];
}

static const GraphEdge *edge_out(const Graph *graph, const GraphNode *node, uint32_t index)
{
    return &graph->edges.items[node->out.first + index];
}

static void push_edge(const Ranking *ranking, json_t *array, const GraphEdge *edge, uint32_t other)
{
    json_t *json = json_push_object(array);
    ranking_put_identity(ranking, json, &ranking->graph->nodes.items[other]);
    json_put_integer(json, "value", scale_divide(&ranking->scale, graph_figure(edge->weight)));
    json_put(json, "inline", json_boolean(edge->is_inline));
    json_put(json, "indirect", json_boolean(edge->is_residual));
}

static void write_json(const Tree *tree, FILE *out)
{
    const Ranking *ranking = tree->ranking;
    const Graph *graph = ranking->graph;
    json_t *root = ranking_json(ranking);
    json_t *rows = json_object_get(root, "functions");
    for (size_t i = 0; i < ranking->row_count; i++) {
        if (!tree->is_shown[i])
            continue;
        const GraphNode *node = &graph->nodes.items[i];
        json_t *row = json_push_object(rows);
        ranking_put_row(ranking, row, node);
        json_t *callers = json_put_array(row, "callers");
        for (uint32_t j = 0; j < node->in.count; j++)
            push_edge(ranking, callers, edge_in(graph, node, j), edge_in(graph, node, j)->caller);
        json_t *callees = json_put_array(row, "callees");
        for (uint32_t j = 0; j < node->out.count; j++)
            push_edge(ranking, callees, edge_out(graph, node, j), edge_out(graph, node, j)->callee);
    }
    json_write(root, out);
}

/* Its share is of the node's sum: one mean is not a part of another. */
static void print_edge(const Tree *tree, const GraphNode *node, const GraphEdge *edge,
                       bool is_incoming, FILE *out)
{
    print_line(
        out, "%50s %s |   %s%s", scale_text(&tree->ranking->scale, graph_figure(edge->weight)).text,
        scale_percent(edge->weight.value, node->cum.value).text,
        tree->names[is_incoming ? edge->caller : edge->callee], edge->is_inline ? " (inline)" : "");
}

static void write_text(const Tree *tree, FILE *out)
{
    const Ranking *ranking = tree->ranking;
    const Graph *graph = ranking->graph;
    const Scale *scale = &ranking->scale;
    ranking_print_heading(ranking, out);
    fputs(RULE "\n      flat  flat%   sum%        cum   cum%   calls calls% + context\n", out);

    Estimate sum = {0};
    for (size_t i = 0; i < ranking->row_count; i++) {
        if (!tree->is_shown[i])
            continue;
        const GraphNode *node = &graph->nodes.items[i];
        int64_t flat = graph_figure(node->flat), cum = graph_figure(node->cum);
        estimate_add(&sum, (Estimate){.value = flat});
        fputs(RULE "\n", out);
        for (uint32_t j = 0; j < node->in.count; j++)
            print_edge(tree, node, edge_in(graph, node, j), true, out);
        print_line(out, "%10s %s %s %10s %s                | %s", scale_text(scale, flat).text,
                   scale_percent(flat, scale->whole).text,
                   scale_percent(sum.value, scale->whole).text, scale_text(scale, cum).text,
                   scale_percent(cum, scale->whole).text, tree->names[i]);
        for (uint32_t j = 0; j < node->out.count; j++)
            print_edge(tree, node, edge_out(graph, node, j), false, out);
    }
    if (ranking->row_count)
        fputs(RULE "\n", out);
    ranking_print_ending(ranking, out);
}

/* Shows the rows that want their edges. */
static void write_tree(Ranking *ranking, const uint8_t *wants, FILE *out)
{
    ranking_link(ranking, wants);
    g_auto(GStrv) names = graph_names(ranking->graph);
    (ranking->options->json ? write_json : write_text)(&(Tree){ranking, wants, names}, out);
}

void report_tree(const Profile *profile, const ReportOptions *options, FILE *out)
{
    g_autoptr(Ranking) ranking = ranking_new(profile, options, SCREENFUL);
    g_auto(Arena) scratch = {0};
    uint8_t *wants = arena_new(&scratch, uint8_t, ranking->row_count);
    memset(wants, GRAPH_WANTS_CALLERS | GRAPH_WANTS_CALLEES, ranking->row_count);
    write_tree(ranking, wants, out);
}

bool report_peek(const Profile *profile, const ReportOptions *options, FILE *out, GError **error)
{
    ReportOptions untrimmed = *options;
    untrimmed.row_count = 0;
    untrimmed.node_fraction = untrimmed.edge_fraction = 0;
    g_autoptr(Ranking) ranking = ranking_new(profile, &untrimmed, 0);

    g_auto(Arena) scratch = {0};
    uint8_t *wants = arena_new(&scratch, uint8_t, ranking->row_count);
    bool has_match = false;
    for (size_t i = 0; i < ranking->row_count; i++) {
        const char *name = node_name(ranking->table, ranking->graph->nodes.items[i].id);
        if (g_regex_match(options->pattern, name, 0, NULL)) {
            wants[i] = GRAPH_WANTS_CALLERS | GRAPH_WANTS_CALLEES;
            has_match = true;
        }
    }
    if (!has_match)
        return error_set(error, "no function that has a cost matches '%s'",
                         g_regex_get_pattern(options->pattern));
    write_tree(ranking, wants, out);
    return true;
}
