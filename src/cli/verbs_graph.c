/* The verbs that print the call graph as text. */
#include "cli/verbs.h"

const Verb VERB_TOP = {
    .name = "top",
    .purpose = "rank functions by time or memory",
    .details = "`flat` is a function's own cost, and `cum` includes what it calls.\n"
               "± gives the standard error of a sampled heap figure.",
    .examples = "  sonde top --cum\n"
                "  sonde top --sample_index=inuse_space --to 30s\n"
                "  sonde top --thread '^worker' --json server.sonde\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .on_profile = report_top,
};
