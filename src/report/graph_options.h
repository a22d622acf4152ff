/* What the options of a report mean for its graph. */
#pragma once

#include "model/graph.h"
#include "report/report.h"

static inline NodeRules graph_options_rules(const ReportOptions *options)
{
    return (NodeRules){
        .granularity = options->granularity,
        .show_columns = options->show_columns,
        .trim_path = options->trim_path,
        .source_path = options->source_path,
    };
}

/* graph_set_cutoffs(), with pprof's fractions where none is given; JSON then has none. */
static inline void graph_options_set_cutoffs(Graph *graph, const ReportOptions *options)
{
    double nodes = options->json ? 0 : 0.005;
    double edges = options->json ? 0 : 0.001;
    graph_set_cutoffs(graph, options->node_fraction < 0 ? nodes : options->node_fraction,
                      options->edge_fraction < 0 ? edges : options->edge_fraction);
}
