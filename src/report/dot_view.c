#include "report/dot.h"

#include "base/error.h"
#include "report/graph_options.h"
#include "report/graphviz.h"
#include "report/ranking.h"

enum {
    MAX_NODES = 300 /* more can be neither read nor laid out in time */
};

static bool put_svg(const Picture *picture, const ReportOptions *options, json_t *root,
                    GError **error)
{
    char *svg = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&svg, &size);
    if (!stream)
        return error_set_errno(error, "cannot draw the graph");
    g_autoptr(GString) source = dot_compose(picture, options, true);
    g_autoptr(GError) trouble = NULL;
    graphviz_draw(source->str, source->len, "svg", GRAPHVIZ_SERVED_LIMIT_S, stream, &trouble);
    fclose(stream);
    json_put_text(root, "svg", trouble ? NULL : svg);
    json_put_text(root, "svg_error", trouble ? trouble->message : NULL);
    free(svg);
    return true;
}

bool report_graph(const Profile *profile, const ReportOptions *options, FILE *out, GError **error)
{
    if (!options->row_count || options->row_count > MAX_NODES)
        return error_set_usage(error, "the page draws at most %d nodes; `sonde svg` draws more",
                               MAX_NODES);
    ReportOptions as_picture = *options;
    as_picture.json = false; /* which would hide nothing */
    NodeRules rules = graph_options_rules(options);
    g_autoptr(NodeTable) table = node_table_new(profile, &rules);
    g_autoptr(Picture) picture = dot_choose_picture(table, &as_picture);
    const Graph *graph = picture->graph;

    Ranking figures = ranking_without_graph(table, options);
    json_auto_t *root = ranking_json(&figures);
    vec_each (node, &graph->nodes)
        ranking_put_row(&figures, json_push_object(json_object_get(root, "functions")), node);
    json_put_integer(root, "omitted_count",
                     (int64_t)(graph->trim.light_nodes + graph->trim.surplus_nodes));
    json_t *edges = json_put_array(root, "edges");
    vec_each (edge, &graph->edges) {
        json_t *row = json_push_object(edges);
        json_put_integer(row, "caller", edge->caller);
        json_put_integer(row, "callee", edge->callee);
        json_put_integer(row, "value", ranking_estimate(&figures, edge->weight).value);
    }
    if (!put_svg(picture, &as_picture, root, error))
        return false;
    json_write(json_incref(root), out);
    return true;
}
