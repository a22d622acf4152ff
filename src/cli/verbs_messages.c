#include "cli/verbs.h"

#include "report/messages.h"

const Verb VERB_MESSAGES = {
    .name = "messages",
    .purpose = "print the program's messages, and Sonde's own, in order of time",
    .details = "REGEX keeps those in whose text it is found. Sonde's are its warnings and losses,\n"
               "and the marks of `sonde ctl`; they belong to no process, thread or zone.",
    .examples = "  sonde messages --level=warning\n"
                "  sonde messages 'timed? out' --thread worker --from 10s server.sonde\n"
                "  sonde messages --source=sonde --json\n",
    .operands = OPERANDS_PATTERN_SOURCE,
    .options = OPTIONS_OF_TRACES | OPTIONS_ROWS | OPTIONS_MESSAGES,
    .run = run_report,
    .on_selection = report_messages,
};
