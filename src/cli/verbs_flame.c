#include "cli/verbs.h"

const Verb VERB_FLAME = {
    .name = "flame",
    .purpose = "to be written",
    .details = "",
    .examples = "",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON | OPTIONS_WIDTH | OPTIONS_INVERTED,
    .run = run_report,
    .on_profile = report_top,
};
