/* The verbs that list the nodes of the call graph. */
#include "cli/verbs.h"

#include "formats/pprof.h"
#include "report/topproto.h"
#include "report/tree.h"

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
    .ignores_labels = true,
};

const Verb VERB_TREE = {
    .name = "tree",
    .purpose = "rank functions, each with its callers and callees",
    .details = "Callers stand above a function and callees below it, each with its share of the\n"
               "function's `cum`. Calls through functions that were trimmed away count as direct.",
    .examples = "  sonde tree --cum --nodecount=20\n"
                "  sonde tree --focus=parse --json cpu.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .on_profile = report_tree,
};

const Verb VERB_PEEK = {
    .name = "peek",
    .purpose = "show the callers and callees of a function",
    .details = "As tree, for the functions that match REGEX, with nothing trimmed.",
    .examples = "  sonde peek '^checksum$'\n"
                "  sonde peek parse --lines cpu.pb.gz\n",
    .operands = OPERANDS_FUNCTION_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .try_on_profile = report_peek,
};

static void write_topproto(const Profile *profile, const ReportOptions *options, FILE *out)
{
    g_autoptr(Profile) top = topproto_new(profile, options);
    pprof_write(top, out);
}

const Verb VERB_TOPPROTO = {
    .name = "topproto",
    .purpose = "export the rows of top as profile.proto",
    .details = "Each row becomes a sample of one frame, with the values `cum` and `flat`.",
    .examples = "  sonde topproto --nodecount=100 -o top.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS,
    .run = run_report,
    .on_profile = write_topproto,
    .is_binary = true,
    .omits_notes = true,
};
