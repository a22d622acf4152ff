/* The verbs that show or write samples as they are, with no graph. */
#include "cli/verbs.h"

#include "formats/pprof.h"
#include "report/samples.h"

const Verb VERB_TRACES = {
    .name = "traces",
    .purpose = "list every sample, with its labels and its stack",
    .details = "Stacks begin with the innermost function; in JSON, with the root.",
    .examples = "  sonde traces --focus '^parse_' --lines\n"
                "  sonde traces --tagfocus bytes=1MB: heap.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .on_profile = report_traces,
};

const Verb VERB_TAGS = {
    .name = "tags",
    .purpose = "share the total out among the values of each label",
    .details = "The samples of a trace have the labels pid, tid and thread.",
    .examples = "  sonde tags --sample_index=wait\n"
                "  sonde tags --tagshow handler --focus Marshal cpu.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .on_profile = report_tags,
};

const Verb VERB_RAW = {
    .name = "raw",
    .purpose = "print a profile's samples, locations and mappings",
    .details = "A sample gives its values, and then its locations from the innermost.",
    .examples = "  sonde raw cpu.pb.gz\n"
                "  sonde raw --json --sample_index=inuse_space\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .on_profile = report_raw,
    .omits_notes = true,
};

const Verb VERB_COMMENTS = {
    .name = "comments",
    .purpose = "print a profile's comments",
    .details = "`sonde proto --add-comment TEXT` adds one.",
    .examples = "  sonde comments cpu.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .on_profile = report_comments,
    .omits_notes = true,
};

const Verb VERB_TRIMPROTO = {
    .name = "trimproto",
    .purpose = "export a smaller profile.proto, without the cheap functions",
    .details = "Functions whose cumulative value is under --nodefraction become [trimmed].\n"
               "The totals, and the values of all other functions, do not change.",
    .examples = "  sonde trimproto -o small.pb.gz cpu.pb.gz\n"
                "  sonde trimproto --nodefraction=0.02 --taghide . -o small.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS,
    .run = run_report,
    .export = pprof_write,
    .needs_trimming = true,
    .is_binary = true,
};
