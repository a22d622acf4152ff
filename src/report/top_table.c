#include "report/top.h"

#include "base/error.h"
#include "base/text.h"

typedef enum {
    COLUMN_FLAT,
    COLUMN_CUM,
    COLUMN_NAME,
    COLUMN_MODULE,
} Column;

typedef struct {
    const Graph *graph;
    Column column;
    bool is_descending;
} Order;

static bool parse_order(const char *text, Order *order, GError **error)
{
    static const char *const NAMES[] = {"flat", "cum", "name", "module"};
    order->is_descending = *text == '-';
    for (order->column = 0; order->column < G_N_ELEMENTS(NAMES); order->column++) {
        if (g_str_equal(text + order->is_descending, NAMES[order->column]))
            return true;
    }
    return error_set_usage(error, "order is flat, cum, name or module, and not '%s'", text);
}

/* Unlike `top`, by the figure that is shown, which under --mean is not the sum. */
static int compare_figures(GraphSum a, GraphSum b)
{
    return COMPARE(graph_magnitude(graph_figure(a)), graph_magnitude(graph_figure(b)));
}

static int compare_cells(const Order *order, const GraphNode *a, const GraphNode *b)
{
    NodeTable *table = order->graph->table;
    switch (order->column) {
    case COLUMN_FLAT:
        return compare_figures(a->flat, b->flat);
    case COLUMN_CUM:
        return compare_figures(a->cum, b->cum);
    case COLUMN_NAME:
        return g_ascii_strcasecmp(node_name(table, a->id), node_name(table, b->id));
    default:
        return g_ascii_strcasecmp(text_basename(node_module(table, node_get(table, a->id))),
                                  text_basename(node_module(table, node_get(table, b->id))));
    }
}

static int compare_positions(const void *left, const void *right, void *context)
{
    const Order *order = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const GraphNode *nodes = order->graph->nodes.items;
    int sign = compare_cells(order, &nodes[a], &nodes[b]);
    return (order->is_descending ? -sign : sign) ?: COMPARE(a, b);
}

bool report_table(const Profile *profile, const ReportOptions *options, FILE *out, GError **error)
{
    Order order = {0};
    if (!parse_order(options->order ?: options->by_cum ? "-cum" : "-flat", &order, error))
        return false;
    ReportOptions everything = *options;
    everything.row_count = 0;
    everything.by_cum = order.column == COLUMN_CUM;
    g_autoptr(Ranking) ranking = ranking_new(profile, &everything, 0);
    Graph *graph = ranking->graph;
    order.graph = graph;

    g_autofree uint32_t *positions = g_new(uint32_t, graph->nodes.count + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        if (!options->pattern ||
            g_regex_match(options->pattern, node_name(graph->table, graph->nodes.items[i].id), 0,
                          NULL))
            positions[count++] = i;
    }
    qsort_r(positions, count, sizeof *positions, compare_positions, &order);
    ranking->row_count = report_limit(options, options->row_count, 0, count);
    graph_select(graph, positions, ranking->row_count);

    json_t *root = top_json(ranking);
    json_put_integer(root, "row_count", (int64_t)count);
    json_write(root, out);
    return true;
}
