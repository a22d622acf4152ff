/* What top, tree, peek and topproto share: a graph's nodes, trimmed and in order. */
#pragma once

#include "report/json.h"
#include "report/scale.h"

typedef struct {
    const Profile *profile;
    const ReportOptions *options;
    NodeTable *table;
    Graph *graph;
    size_t row_count; /* the graph's first nodes; any others are only there as ends of edges */
    Scale scale;
    Estimate total; /* the signed sum of the samples that the filters have left */
} Ranking;

/* `screenful` is the most rows of text when no count is given, or 0. Borrows its arguments. */
Ranking *ranking_new(const Profile *profile, const ReportOptions *options, int64_t screenful);
void ranking_free(Ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ranking, ranking_free)

/* One that serves only for ranking_estimate() and the JSON of nodes found by other means. It
 * borrows its arguments, and is not to be freed. */
Ranking ranking_without_graph(NodeTable *table, const ReportOptions *options);

/* Adds the edges that the rows want, as in graph_link(), but for the light ones. If nothing was
 * trimmed, they may lead to nodes that have no row, such as those that a diff leaves at zero. */
void ranking_link(Ranking *ranking, const uint8_t *wants);

/* A node's figure with its error, after --mean and --divide-by. The error of a mean is unknown. */
Estimate ranking_estimate(const Ranking *ranking, GraphSum sum);

/* Whether text should show standard errors. */
bool ranking_has_errors(const Ranking *ranking);

/* What comes before the rows, and after them. */
void ranking_print_heading(const Ranking *ranking, FILE *out);
void ranking_print_ending(const Ranking *ranking, FILE *out);

/* The whole report but for its rows, which go in an array "functions". */
json_t *ranking_json(const Ranking *ranking);

/* Sets the members that say which node it is, or those and its figures. */
void ranking_put_identity(const Ranking *ranking, json_t *object, const GraphNode *node);
void ranking_put_row(const Ranking *ranking, json_t *object, const GraphNode *node);
