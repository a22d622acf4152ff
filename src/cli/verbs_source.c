/* The page's view of source beside instructions. It is not a command. */
#include "cli/verbs.h"

#include "report/code.h"

const Verb VERB_SOURCE = {
    .name = "source",
    .purpose = "give the lines, instructions and calls of a function",
    .operands = OPERANDS_PATTERN_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .try_on_profile = report_source,
    .needs_names = true,
};
