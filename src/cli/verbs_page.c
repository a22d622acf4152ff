/* The reports behind those of the page's views that no command prints. */
#include "cli/verbs.h"

#include "report/code.h"
#include "report/dot.h"
#include "report/timeline.h"
#include "report/top.h"
#include "report/tree_view.h"

const Verb PAGE_VERBS[] = {
    {
        .name = "timeline",
        .purpose = "sum up the tracks of a range to the pixel",
        .operands = OPERANDS_SOURCE,
        .options = OPTIONS_FILTER | OPTIONS_JSON | OPTIONS_WIDTH | OPTIONS_TIMELINE,
        .on_selection = report_timeline,
        .refusals = {"zone"},
    },
    {
        .name = "table",
        .purpose = "search and sort the rows of top",
        .operands = OPERANDS_PATTERN_SOURCE,
        .options = OPTIONS_OF_STACKS | OPTIONS_JSON | OPTIONS_TABLES,
        .try_on_profile = report_table,
        .ignores_labels = true,
    },
    {
        .name = "calltree",
        .purpose = "give the heaviest part of the call tree",
        .operands = OPERANDS_PATTERN_SOURCE,
        .options = OPTIONS_OF_STACKS | OPTIONS_JSON | OPTIONS_TABLES | OPTIONS_INVERTED,
        .try_on_profile = report_calltree,
        .ignores_labels = true,
    },
    {
        .name = "graph",
        .purpose = "draw the call graph, and name its nodes",
        .operands = OPERANDS_SOURCE,
        .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
        .try_on_profile = report_graph,
    },
    {
        .name = "source",
        .purpose = "give the lines, instructions and calls of a function",
        .operands = OPERANDS_PATTERN_SOURCE,
        .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
        .try_on_profile = report_source,
        .needs_names = true,
    },
    {0},
};
