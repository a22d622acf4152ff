/* The page's views of the call graph and the call tree. They are not commands. */
#include "cli/verbs.h"

#include "report/dot.h"
#include "report/top.h"
#include "report/tree_view.h"

const Verb VERB_TABLE = {
    .name = "table",
    .purpose = "search and sort the rows of top",
    .operands = OPERANDS_PATTERN_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON | OPTIONS_TABLES,
    .run = run_report,
    .try_on_profile = report_table,
    .ignores_labels = true,
};

const Verb VERB_CALLTREE = {
    .name = "calltree",
    .purpose = "give the heaviest part of the call tree",
    .operands = OPERANDS_PATTERN_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON | OPTIONS_TABLES | OPTIONS_INVERTED,
    .run = run_report,
    .try_on_profile = report_calltree,
    .ignores_labels = true,
};

const Verb VERB_GRAPH = {
    .name = "graph",
    .purpose = "draw the call graph, and name its nodes",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .try_on_profile = report_graph,
};
