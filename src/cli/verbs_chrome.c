/* The verb that exports a recording's timeline. */
#include "cli/verbs.h"

#include "formats/chrome.h"

static void export_chrome(const Selection *selection, G_GNUC_UNUSED const ReportOptions *options,
                          FILE *out)
{
    chrome_write(selection, out);
}

const Verb VERB_CHROME = {
    .name = "chrome",
    .purpose = "export the timeline as Trace Event JSON, for Perfetto",
    .details = "It has zones, frames, CPU stacks, waits, GC pauses, messages, plots and memory.\n"
               "Expect 100 bytes for each event: choose a range of a long recording.",
    .examples =
        "  sonde chrome -o trace.json\n"
        "  sonde chrome --from 10s --to 12s --thread worker server.sonde | gzip > t.json.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_TRACES & ~OPTIONS_JSON,
    .run = run_report,
    .on_selection = export_chrome,
    .is_bulky = true,
    .refusals = {"zone"},
};
