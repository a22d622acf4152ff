#include "cli/verbs.h"

#include "report/flame.h"

const Verb VERB_FLAME = {
    .name = "flame",
    .purpose = "draw a flame graph, as an interactive SVG",
    .details = "A box is as wide as its cost, and its callees are under it. In a browser, click\n"
               "to zoom and type to search. In a diff, red has grown and blue has shrunk.",
    .examples = "  sonde flame -o cpu.svg\n"
                "  sonde flame --inverted --sample_index=alloc_space -o allocators.svg\n"
                "  sonde flame --diff-base old.sonde new.sonde -o change.svg\n"
                "  sonde flame --base-to 10s --from 10s --to 20s -o later.svg\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS | OPTIONS_JSON | OPTIONS_WIDTH | OPTIONS_INVERTED | OPTIONS_FLAME,
    .run = run_report,
    .try_on_profile = report_flame,
    .ignores_labels = true,
    .needs_names = true,
};
