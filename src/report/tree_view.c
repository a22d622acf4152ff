#include "report/tree_view.h"

#include "base/error.h"
#include "model/tree_excerpt.h"
#include "report/graph_options.h"
#include "report/ranking.h"

#include <inttypes.h>

enum {
    MAX_OPENED = 256
};

static bool parse_opened(const char *text, uint64_t *ids, size_t *count, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text ?: "", ".", -1);
    for (*count = 0; words[*count]; ++*count) {
        guint64 id;
        if (*count == MAX_OPENED)
            return error_set_usage(error, "at most %d nodes can be expanded", MAX_OPENED);
        if (!g_ascii_string_to_unsigned(words[*count], 16, 0, UINT64_MAX, &id, NULL))
            return error_set_usage(error, "'%s' is not the id of a node", words[*count]);
        ids[*count] = id;
    }
    return true;
}

/* By NodeId. */
static bool *find_matches(NodeTable *table, const GRegex *pattern)
{
    bool *matches = g_new0(bool, table->nodes.count + 1);
    for (uint32_t i = 0; i < table->nodes.count; i++)
        matches[i] = g_regex_match(pattern, node_name(table, (NodeId){i}), 0, NULL);
    return matches;
}

static void put_node(const Ranking *figures, const TreeNode *node, json_t *row)
{
    g_autofree char *id = g_strdup_printf("%" PRIx64, node->id);
    json_put_text(row, "id", id);
    json_put_integer(row, "depth", node->depth);
    json_put_integer(row, "flat", ranking_estimate(figures, node->flat).value);
    json_put_integer(row, "cum", ranking_estimate(figures, node->cum).value);
    if (node->omitted_count) {
        json_put_integer(row, "omitted_count", node->omitted_count);
        json_put_integer(row, "omitted", ranking_estimate(figures, node->omitted).value);
    }
}

static json_t *excerpt_json(const Ranking *figures, const TreeExcerpt *excerpt, const bool *matches)
{
    json_t *root = ranking_json(figures);
    json_t *functions = json_object_get(root, "functions");
    json_t *rows = json_put_array(root, "nodes");
    g_auto(Interner) places = {0};
    vec_each (node, excerpt) {
        json_t *row = json_push_object(rows);
        put_node(figures, node, row);
        if (!node->depth)
            continue;
        bool is_new;
        json_put_integer(row, "function",
                         interner_add(&places, &node->place, sizeof node->place, &is_new));
        if (is_new) {
            json_t *function = json_push_object(functions);
            ranking_put_identity(figures, function, &(GraphNode){.id = node->place});
            json_put(function, "is_match", json_boolean(matches && matches[node->place.index]));
        }
    }
    return root;
}

bool report_calltree(const Profile *profile, const ReportOptions *options, FILE *out,
                     GError **error)
{
    uint64_t opened[MAX_OPENED];
    TreeRules rules = {options->is_inverted, options->mean, .opened = opened};
    if (!parse_opened(options->expanded, opened, &rules.opened_count, error))
        return false;
    NodeRules node_rules = graph_options_rules(options);
    g_autoptr(NodeTable) table = node_table_new(profile, &node_rules);
    g_autofree bool *matches = options->pattern ? find_matches(table, options->pattern) : NULL;
    rules.is_wanted = matches;
    g_auto(TreeExcerpt) excerpt = tree_excerpt_new(table, &rules);
    Ranking figures = ranking_without_graph(table, options);
    json_write(excerpt_json(&figures, &excerpt, matches), out);
    return true;
}
