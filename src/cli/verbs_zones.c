#include "cli/verbs.h"
#include "report/zones.h"

const Verb VERB_ZONES = {
    .name = "zones",
    .purpose = "time the program's own zones and frames, and sum up its plots",
    .details = "REGEX keeps the zones, frame series and plots whose names match. For a single\n"
               "zone it adds a histogram, the slowest instances and the source locations.",
    .examples = "  sonde zones\n"
                "  sonde zones '^parse$' --from 10s server.sonde\n"
                "  sonde top --zone=parse\n"
                "  sonde tree --sample_index=zone_time\n",
    .operands = OPERANDS_PATTERN_SOURCE,
    .options = OPTIONS_OF_TRACES | OPTIONS_ROWS | OPTIONS_ZONES,
    .run = run_report,
    .on_selection = report_zones,
};
