#include "cli/verbs.h"

#include "cli/streams.h"
#include "live/stats.h"

static bool print_records(const Settings *settings, int fd, const char *source, GError **error)
{
    FILE *out = streams_open_output(settings->output, source, error);
    if (!out)
        return false;
    StatsStyle style = {settings->stats_options, settings->report.json};
    bool is_complete;
    if (!stats_print_all(fd, style, settings->filter.from_ns, settings->filter.to_ns, out,
                         &is_complete, error)) {
        g_prefix_error(error, "%s: ", streams_source_name(source));
        streams_close_output(out, settings->output, NULL);
        return false;
    }
    if (!is_complete)
        streams_tell("the trace is incomplete: it is still being written or was cut short");
    return streams_close_output(out, settings->output, error);
}

static bool run_stats(const Invocation *invocation, G_GNUC_UNUSED int *status, GError **error)
{
    const char *source = invocation->operands->pdata[0];
    if (!source)
        source = DEFAULT_TRACE_PATH;
    int fd = streams_open_source(source, error);
    if (fd < 0)
        return false;
    bool is_printed = print_records(&invocation->settings, fd, source, error);
    streams_close_source(fd, source);
    return is_printed;
}

const Verb VERB_STATS = {
    .name = "stats",
    .purpose = "print a line of statistics for each interval",
    .details = "They are the records that `record --stats-interval` printed, by default with its\n"
               "--stats-opts. Any other trace has one for each memory reading.",
    .examples = "  sonde stats\n"
                "  sonde stats --stats-opts=heap,top --json server.sonde\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OUTPUT | OPTIONS_JSON | OPTIONS_STATS | OPTIONS_RANGE,
    .run = run_stats,
};
