#include "report/dot.h"

#include "base/text.h"
#include "report/dot_text.h"
#include "report/graph_options.h"
#include "report/graphviz.h"
#include "report/legend.h"

enum {
    DEFAULT_NODE_LIMIT = 80,
    SMALLEST_FONT = 8,
    SMALLEST_PAGE_FONT = 11,
    LARGEST_FONT = 24,
    MAX_LEGEND_LINES = 60,
    LEGEND_COLUMNS = 100,
};

typedef struct {
    GString *out;
    const Picture *picture;
    const Graph *graph;
    Scale scale;
    char **names;       /* by position */
    bool *has_nodelets; /* the same */
    uint64_t largest_flat;
    int smallest_font;
    bool has_fitted_unit; /* the user has not named one */
} Drawing;

/* The unit suits the nodes. What is too small for it gets one of its own, and does not read 0. */
static ScaleText value_text(const Drawing *drawing, int64_t value)
{
    Scale scale = drawing->scale;
    ScaleText text = scale_text(&scale, value);
    if (!value || !g_str_equal(text.text, "0") || !drawing->has_fitted_unit)
        return text;
    scale.to = "auto";
    return scale_text(&scale, value);
}

static void append_value(const Drawing *drawing, int64_t value)
{
    dot_text_append_label(drawing->out, value_text(drawing, value).text);
}

static void append_value_and_percent(const Drawing *drawing, int64_t value)
{
    ScaleText percent = scale_percent(value, drawing->scale.whole);
    append_value(drawing, value);
    g_string_append_printf(drawing->out, " (%s)", g_strchug(percent.text));
}

/* From -1 to 1. */
static double share_of(const Drawing *drawing, int64_t value)
{
    double whole = (double)graph_magnitude(drawing->scale.whole);
    return drawing->scale.whole ? fmax(-1, fmin(1, (double)value / whole)) : 0;
}

/* Red for a cost and green for a saving, fading to grey below a fifth of the whole. */
static void append_colour(const Drawing *drawing, const char *attribute, int64_t value,
                          bool is_fill)
{
    double share = fabs(share_of(drawing, value));
    double brightness = 255 * (is_fill ? 0.93 : 0.7);
    double saturation = (is_fill ? 0.1 : 1) * fmin(1, share / 0.2);
    unsigned strong = (unsigned)brightness;
    unsigned weak = (unsigned)(brightness * (1 - saturation * pow(share, 0.3)));
    g_string_append_printf(drawing->out, " %s=\"#%02x%02x%02x\"", attribute,
                           value < 0 ? weak : strong, value < 0 ? strong : weak,
                           (unsigned)(brightness * (1 - saturation)));
}

/* A line of the legend, folded at spaces so that a long note does not widen the picture. */
static void append_legend_line(GString *out, const char *line)
{
    g_autofree char *text = text_printable(line);
    char *start = text;
    for (char *space = NULL, *at = text; *at; at++) {
        if (*at == ' ')
            space = at;
        if (at - start >= LEGEND_COLUMNS && space) {
            *space = '\n';
            start = space + 1;
            space = NULL;
        }
    }
    dot_text_append_lines(out, text, "\\l");
    g_string_append(out, "\\l");
}

static void write_legend(const Drawing *drawing, const ReportOptions *options, const char *title)
{
    GString *out = drawing->out;
    g_autoptr(GPtrArray) lines = legend_of_graph(drawing->graph, options, &drawing->scale, true);
    vec_each (note, &drawing->graph->table->profile->notes)
        g_ptr_array_add(lines, g_strdup(*note));
    if (lines->len > MAX_LEGEND_LINES) /* of comments, which come early */
        g_ptr_array_remove_range(lines, MAX_LEGEND_LINES / 2, lines->len - MAX_LEGEND_LINES);

    g_string_append(out, "subgraph cluster_L { \"Legend\" [shape=box fontsize=16 label=\"");
    size_t start = out->len;
    for (unsigned i = 0; i < lines->len; i++) {
        if (out->len - start > 4096) { /* Graphviz limits each quoted part */
            g_string_append(out, "\" + \"");
            start = out->len;
        }
        append_legend_line(out, lines->pdata[i]);
    }
    g_string_append(out, "\" tooltip=\"");
    dot_text_append_tooltip(out, title);
    g_string_append(out, "\"] }\n");
}

static int font_size(const Drawing *drawing, int64_t flat)
{
    if (!flat)
        return drawing->smallest_font;
    double share = (double)graph_magnitude(flat) / (double)drawing->largest_flat;
    return drawing->smallest_font +
           (int)ceil((LARGEST_FONT - drawing->smallest_font) * sqrt(share));
}

static void write_node(const Drawing *drawing, uint32_t position)
{
    GString *out = drawing->out;
    const GraphNode *node = &drawing->graph->nodes.items[position];
    int64_t flat = graph_figure(node->flat);
    int64_t cum = graph_figure(node->cum);
    g_string_append_printf(out, "N%u [label=\"", position + 1);
    dot_text_append_node(out, node_get(drawing->graph->table, node->id));
    if (flat)
        append_value_and_percent(drawing, flat);
    else
        g_string_append_c(out, '0');
    if (cum != flat) {
        g_string_append(out, flat ? "\\nof " : " of ");
        append_value_and_percent(drawing, cum);
    }

    g_string_append_printf(out, "\" id=\"node%u\" fontsize=%d shape=box tooltip=\"", position + 1,
                           font_size(drawing, flat));
    dot_text_append_tooltip(out, drawing->names[position]);
    g_string_append(out, " (");
    dot_text_append_tooltip(out, value_text(drawing, cum).text);
    g_string_append(out, ")\"");
    append_colour(drawing, "color", cum, false);
    append_colour(drawing, "fillcolor", cum, true);
    g_string_append(out, "]\n");
}

static void write_nodelet(const Drawing *drawing, const Nodelet *nodelet, const char *parent,
                          const char *id)
{
    GString *out = drawing->out;
    g_string_append_printf(out, "%s [label = \"", id);
    if (nodelet->text) {
        dot_text_append_lines(out, nodelet->text, "\\n");
    } else {
        dot_text_append_label(out, scale_label(nodelet->low, nodelet->unit, "auto").text);
        if (nodelet->high != nodelet->low) {
            g_string_append(out, "..");
            dot_text_append_label(out, scale_label(nodelet->high, nodelet->unit, "auto").text);
        }
    }
    g_autoptr(GString) tooltip = g_string_new(NULL);
    dot_text_append_tooltip(tooltip, value_text(drawing, nodelet->figure).text);
    g_string_append_printf(out, "\" id=\"%s\" fontsize=%d shape=box3d tooltip=\"%s\"]\n", id,
                           SMALLEST_FONT, tooltip->str);
    g_string_append_printf(out, "%s -> %s [label=\" ", parent, id);
    append_value(drawing, nodelet->figure);
    g_string_append_printf(out, "\" weight=100 tooltip=\"%s\" labeltooltip=\"%s\"%s]\n",
                           tooltip->str, tooltip->str,
                           nodelet->is_indirect ? " style=\"dotted\"" : "");
}

/* Those of a node with no callees in the picture also account for the callees that are left out. */
static bool write_nodelets(const Drawing *drawing, uint32_t position)
{
    Nodelets nodelets = {0};
    node_tags_choose(drawing->picture->tags, drawing->picture->tag_ids[position],
                     !drawing->graph->nodes.items[position].out.count, &nodelets);
    char node_id[16], text_id[32] = "", size_id[48];
    g_snprintf(node_id, sizeof node_id, "N%u", position + 1);
    unsigned texts = 0, nested_sizes = 0, sizes = 0;
    vec_each (nodelet, &nodelets) {
        const char *parent = nodelet->is_nested ? text_id : node_id;
        if (nodelet->text) {
            g_snprintf(text_id, sizeof text_id, "%s_%u", parent, texts++);
            nested_sizes = 0;
        } else {
            g_snprintf(size_id, sizeof size_id, "N%s_%u", parent,
                       nodelet->is_nested ? nested_sizes++ : sizes++);
        }
        write_nodelet(drawing, nodelet, parent, nodelet->text ? text_id : size_id);
    }
    vec_clear(&nodelets);
    return texts || sizes;
}

/* 1, and one more for each of `steps` equal parts of the whole that a value fills. */
static unsigned grade(const Drawing *drawing, int64_t value, unsigned steps)
{
    uint64_t whole = graph_magnitude(drawing->scale.whole);
    return 1 + (unsigned)((__uint128_t)MIN(graph_magnitude(value), whole) * steps / MAX(whole, 1));
}

static void write_edge(const Drawing *drawing, const GraphEdge *edge)
{
    GString *out = drawing->out;
    int64_t value = graph_figure(edge->weight);
    g_string_append_printf(out, "N%u -> N%u [label=\" ", edge->caller + 1, edge->callee + 1);
    append_value(drawing, value);
    g_string_append(out, edge->is_inline ? "\\n (inline)\"" : "\"");
    if (grade(drawing, value, 100) > 1)
        g_string_append_printf(out, " weight=%u", grade(drawing, value, 100));
    if (grade(drawing, value, 5) > 1)
        g_string_append_printf(out, " penwidth=%u", grade(drawing, value, 5));
    append_colour(drawing, "color", value, false);

    g_autoptr(GString) tooltip = g_string_new(NULL);
    dot_text_append_tooltip(tooltip, drawing->names[edge->caller]);
    g_string_append(tooltip, edge->is_residual ? " ... " : " -> ");
    dot_text_append_tooltip(tooltip, drawing->names[edge->callee]);
    g_string_append(tooltip, " (");
    dot_text_append_tooltip(tooltip, value_text(drawing, value).text);
    g_string_append_printf(out, " tooltip=\"%s)\" labeltooltip=\"%s)\"%s%s]\n", tooltip->str,
                           tooltip->str, edge->is_residual ? " style=\"dotted\"" : "",
                           drawing->has_nodelets[edge->caller] ? " minlen=2" : "");
}

static int compare_edges(const void *left, const void *right)
{
    const GraphEdge *a = left, *b = right;
    int order = COMPARE(graph_magnitude(b->weight.value), graph_magnitude(a->weight.value));
    if (!order)
        order = COMPARE(a->caller, b->caller);
    return order ? order : COMPARE(a->callee, b->callee);
}

/* Heaviest first, because Graphviz places early edges best. */
static void write_edges(const Drawing *drawing)
{
    VEC(GraphEdge) edges = {0};
    vec_append(&edges, drawing->graph->edges.items, drawing->graph->edges.count);
    vec_sort(&edges, compare_edges);
    vec_each (edge, &edges)
        write_edge(drawing, edge);
    vec_clear(&edges);
}

Picture *dot_choose_picture(NodeTable *table, const ReportOptions *options)
{
    const char *tag_show = options->filter ? options->filter->tag_show : NULL;
    PictureRules rules = {
        .node_limit = options->row_count < 0 ? DEFAULT_NODE_LIMIT : (size_t)options->row_count,
        .drop_negative = options->drop_negative,
        .every_label = tag_show && *tag_show,
    };
    Graph *graph = graph_new(table, options->mean, options->drop_negative);
    graph_options_set_cutoffs(graph, options);
    return options->call_tree ? picture_of_tree(graph, rules) : picture_of_graph(graph, rules);
}

static const char *title_of(const Profile *profile)
{
    const char *path =
        profile->mappings.count ? profile_text(profile, profile->mappings.items[0].path) : "";
    return *text_basename(path) ? text_basename(path) : "unnamed";
}

GString *dot_compose(const Picture *picture, const ReportOptions *options, bool is_for_page)
{
    const Graph *graph = picture->graph;
    const Profile *profile = graph->table->profile;
    g_auto(GStrv) names = graph_names(graph);
    g_autofree bool *has_nodelets = g_new0(bool, graph->nodes.count + 1);
    GString *out = g_string_new("digraph \"");
    Drawing drawing = {
        out, picture, graph, scale_new(profile, options), names, .has_nodelets = has_nodelets};
    drawing.smallest_font = is_for_page ? SMALLEST_PAGE_FONT : SMALLEST_FONT;
    drawing.has_fitted_unit = g_str_equal(drawing.scale.to, "minimum");
    scale_fit(&drawing.scale, graph, false);
    vec_each (node, &graph->nodes)
        drawing.largest_flat = MAX(drawing.largest_flat, graph_magnitude(graph_figure(node->flat)));

    dot_text_append_label(out, title_of(profile));
    g_string_append(out, "\" {\nnode [style=filled fillcolor=\"#f8f8f8\"]\n");
    if (is_for_page)
        g_string_append(out, "nodesep=0.15 ranksep=0.25 nslimit=5\nnode [fontname=Helvetica]\n"
                             "edge [fontname=Helvetica fontsize=11 arrowsize=0.7]\n");
    else
        write_legend(&drawing, options, title_of(profile));
    for (uint32_t position = 0; position < graph->nodes.count; position++) {
        write_node(&drawing, position);
        has_nodelets[position] = write_nodelets(&drawing, position);
    }
    write_edges(&drawing);
    return g_string_append(out, "}\n");
}

static GString *compose(const Profile *profile, const ReportOptions *options)
{
    NodeRules rules = graph_options_rules(options);
    g_autoptr(NodeTable) table = node_table_new(profile, &rules);
    g_autoptr(Picture) picture = dot_choose_picture(table, options);
    return dot_compose(picture, options, false);
}

void report_dot(const Profile *profile, const ReportOptions *options, FILE *out)
{
    g_autoptr(GString) source = compose(profile, options);
    fwrite(source->str, 1, source->len, out);
}

bool report_drawing(const Profile *profile, const ReportOptions *options, const char *format,
                    FILE *out, GError **error)
{
    g_autoptr(GString) source = compose(profile, options);
    unsigned limit_s = options->confines_source ? GRAPHVIZ_SERVED_LIMIT_S : 0;
    return graphviz_draw(source->str, source->len, format, limit_s, out, error);
}
