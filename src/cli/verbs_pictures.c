/* The verbs that draw the call graph, or hand it to another viewer. */
#include "cli/verbs.h"

#include "report/callgrind.h"
#include "report/dot.h"

const Verb VERB_DOT = {
    .name = "dot",
    .purpose = "write the call graph in Graphviz's language",
    .details = "A box gives a function's own cost, and then that with its callees. Its text\n"
               "grows with the first, and it reddens with the second; green is negative.\n"
               "A dotted arrow passes over functions that are left out. --call-tree gives a\n"
               "function one box for each path to it.",
    .examples = "  sonde dot | xdot -\n"
                "  sonde dot --call-tree --nodecount 30 -o tree.dot cpu.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS,
    .run = run_report,
    .on_profile = report_dot,
};

#define DRAWING_VERB(verb, format, kind, binary)                                                \
    static bool draw_##format(const Profile *profile, const ReportOptions *options, FILE *out,  \
                              GError **error)                                                   \
    {                                                                                           \
        return report_drawing(profile, options, #format, out, error);                           \
    }                                                                                           \
    const Verb verb = {                                                                         \
        .name = #format,                                                                        \
        .purpose = "draw the call graph as " kind,                                              \
        .details = "It needs Graphviz. `sonde dot --help` says how to read the graph.",         \
        .examples = "  sonde " #format " -o cpu." #format "\n"                                  \
                    "  sonde " #format " --focus '^parse' -o parse." #format " server.sonde\n", \
        .operands = OPERANDS_SOURCE,                                                            \
        .options = OPTIONS_OF_STACKS,                                                           \
        .run = run_report,                                                                      \
        .try_on_profile = draw_##format,                                                        \
        .is_binary = (binary),                                                                  \
    }

DRAWING_VERB(VERB_SVG, svg, "SVG", false);
DRAWING_VERB(VERB_PNG, png, "PNG", true);
DRAWING_VERB(VERB_PDF, pdf, "PDF", true);
DRAWING_VERB(VERB_GIF, gif, "GIF", true);
DRAWING_VERB(VERB_PS, ps, "PostScript", false);

const Verb VERB_CALLGRIND = {
    .name = "callgrind",
    .purpose = "export costs by instruction, for KCachegrind",
    .details = "Nothing is trimmed, and values are in the profile's own unit unless --unit is\n"
               "given. With --call-tree, each path to a function is a function `NAME [i/n]`.",
    .examples = "  sonde callgrind -o callgrind.out && kcachegrind callgrind.out\n"
                "  sonde callgrind --call-tree -o callgrind.out cpu.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS,
    .run = run_report,
    .on_profile = report_callgrind,
    .omits_notes = true,
};
