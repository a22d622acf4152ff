/* The verbs that show costs beside source and instructions. */
#include "cli/verbs.h"

#include "report/code.h"

const Verb VERB_LIST = {
    .name = "list",
    .purpose = "show the cost of each source line of some functions",
    .details =
        "A tree that has moved is found by the longest tail of each path, under the working\n"
        "directory and its parents or under --source-path. Changed source is not shown.",
    .examples = "  sonde list '^parse_'\n"
                "  sonde list 'main\\.handle' --source-path ~/src/server cpu.pb.gz\n",
    .operands = OPERANDS_FUNCTION_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .try_on_profile = report_list,
    .needs_names = true,
};

const Verb VERB_DISASM = {
    .name = "disasm",
    .purpose = "show the cost of each instruction of some functions",
    .details = "It needs objdump, and the binary that was profiled. In the place of REGEX, an\n"
               "address that begins with 0x names the function that has it.",
    .examples = "  sonde disasm '^checksum$'\n"
                "  sonde disasm 0x11a0 --intel-syntax server.sonde\n",
    .operands = OPERANDS_FUNCTION_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON,
    .run = run_report,
    .try_on_profile = report_disasm,
    .needs_names = true,
};

const Verb VERB_WEBLIST = {
    .name = "weblist",
    .purpose = "write a web page of source that unfolds into instructions",
    .details = "Each line opens to show the code that was inlined there, and its instructions.\n"
               "The page needs no other file.",
    .examples = "  sonde weblist '^parse_' -o parse.html\n",
    .operands = OPERANDS_FUNCTION_SOURCE,
    .options = OPTIONS_OF_STACKS,
    .run = run_report,
    .try_on_profile = report_weblist,
    .needs_names = true,
};
