#include "cli/verbs.h"
#include "report/timeline.h"

const Verb VERB_TIMELINE = {
    .name = "timeline",
    .purpose = "sum up the tracks of a range to the pixel, for the web page",
    .details = "",
    .examples = "",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_FILTER | OPTIONS_JSON | OPTIONS_WIDTH | OPTIONS_TIMELINE,
    .run = run_report,
    .on_selection = report_timeline,
    .refusals = {"zone"},
};
