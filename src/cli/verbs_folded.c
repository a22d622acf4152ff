#include "cli/verbs.h"
#include "formats/folded.h"
#include "report/graph_options.h"

static void report_folded(const Profile *profile, const ReportOptions *options, FILE *out)
{
    NodeRules rules = graph_options_rules(options);
    folded_write(profile, &rules, out);
}

const Verb VERB_FOLDED = {
    .name = "folded",
    .purpose = "export stacks for flame graph tools",
    .details = "Each line is `root;…;leaf VALUE`, in nanoseconds, bytes or a count. Frames are "
               "functions, unless --lines, --files or the like says otherwise.",
    .examples = "  sonde folded | flamegraph.pl > cpu.svg\n"
                "  sonde folded --sample_index=alloc_space -o allocated.txt\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS,
    .run = run_report,
    .on_profile = report_folded,
    .omits_notes = true,
    .needs_names = true,
};
