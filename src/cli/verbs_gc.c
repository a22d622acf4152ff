/* The verb that reports on garbage collectors. */
#include "cli/verbs.h"

#include "report/gc.h"

const Verb VERB_GC = {
    .name = "gc",
    .purpose = "show what garbage collection cost, and what set it off",
    .details = "It covers D's druntime, Boehm, and collectors that use <sonde.h>, however the\n"
               "program ended, and on a trace that is still being written.",
    .examples = "  sonde gc\n"
                "  sonde gc --from 10s --to 20s server.sonde\n"
                "  sonde top --cum --sample_index=gc_alloc_space\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_TRACES | OPTIONS_ROWS | OPTIONS_LIMIT,
    .run = run_report,
    .on_selection = report_gc,
};
