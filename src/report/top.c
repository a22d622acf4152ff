/* The nodes that cost most, in pprof's columns. */
#include "report/top.h"

#include "report/print.h"

typedef enum {
    INLINED_NEVER,
    INLINED_PARTLY,
    INLINED_ALWAYS,
} Inlining;

/* Only what is inlined somewhere needs its callers, and most profiles have little of that. */
static void link_inlined_nodes(Ranking *ranking)
{
    g_auto(Arena) scratch = {0};
    uint8_t *wants = arena_new(&scratch, uint8_t, ranking->row_count);
    for (size_t i = 0; i < ranking->row_count; i++) {
        if (node_get(ranking->table, ranking->graph->nodes.items[i].id)->is_ever_inlined)
            wants[i] = GRAPH_WANTS_CALLERS;
    }
    ranking_link(ranking, wants);
}

static Inlining inlining_of(const Graph *graph, const GraphNode *node)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->in.count; i++)
        count += graph->edges.items[graph->incoming.items[node->in.first + i]].is_inline;
    if (!count)
        return INLINED_NEVER;
    return count < node->in.count ? INLINED_PARTLY : INLINED_ALWAYS;
}

json_t *top_json(Ranking *ranking)
{
    static const char *const WORDS[] = {"never", "partly", "always"};
    link_inlined_nodes(ranking);
    json_t *root = ranking_json(ranking);
    json_t *rows = json_object_get(root, "functions");
    for (size_t i = 0; i < ranking->row_count; i++) {
        const GraphNode *node = &ranking->graph->nodes.items[i];
        json_t *row = json_push_object(rows);
        ranking_put_row(ranking, row, node);
        json_put_text(row, "inlined", WORDS[inlining_of(ranking->graph, node)]);
    }
    return root;
}

typedef struct {
    char text[2 * sizeof(ScaleText) + 8];
} Cell;

static Cell cell_of(const Ranking *ranking, GraphSum sum)
{
    const Scale *scale = &ranking->scale;
    Estimate estimate = ranking_estimate(ranking, sum);
    ScaleText value = scale_label(estimate.value, scale->from, scale->to);
    Cell cell;
    if (ranking_has_errors(ranking)) {
        int64_t error = estimate_error(estimate);
        ScaleText margin = scale_label(error, scale->from, scale->to);
        /* An error that is too small for the unit must not pass for none. */
        if (g_str_equal(margin.text, "0"))
            margin = scale_label(error, scale->from, "auto");
        g_snprintf(cell.text, sizeof cell.text, "%10s %s%-*s", value.text, error ? "±" : " ",
                   PRINT_ERROR_COLUMNS - 1, error ? margin.text : "");
    } else {
        g_snprintf(cell.text, sizeof cell.text, "%10s", value.text);
    }
    return cell;
}

static void write_text(Ranking *ranking, FILE *out)
{
    static const char *const MARKS[] = {"", " (partial-inline)", " (inline)"};
    link_inlined_nodes(ranking);
    int64_t whole = ranking->scale.whole;
    int gap = ranking_has_errors(ranking) ? PRINT_ERROR_COLUMNS + 1 : 0;
    g_auto(GStrv) names = graph_names(ranking->graph);

    ranking_print_heading(ranking, out);
    print_line(out, "%10s%*s %6s %6s %10s%*s %6s", "flat", gap, "", "flat%", "sum%", "cum", gap, "",
               "cum%");
    Estimate sum = {0};
    for (size_t i = 0; i < ranking->row_count; i++) {
        const GraphNode *node = &ranking->graph->nodes.items[i];
        int64_t flat = graph_figure(node->flat);
        estimate_add(&sum, (Estimate){.value = flat});
        print_line(out, "%s %s %s %s %s  %s%s", cell_of(ranking, node->flat).text,
                   scale_percent(flat, whole).text, scale_percent(sum.value, whole).text,
                   cell_of(ranking, node->cum).text,
                   scale_percent(graph_figure(node->cum), whole).text, names[i],
                   MARKS[inlining_of(ranking->graph, node)]);
    }
    ranking_print_ending(ranking, out);
}

void report_top(const Profile *profile, const ReportOptions *options, FILE *out)
{
    g_autoptr(Ranking) ranking = ranking_new(profile, options, 0);
    if (options->json)
        json_write(top_json(ranking), out);
    else
        write_text(ranking, out);
}
