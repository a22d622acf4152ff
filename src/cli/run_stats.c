#include "cli/verbs.h"

#include "base/error.h"
#include "cli/run_report.h"
#include "cli/series_source.h"
#include "cli/sources.h"
#include "cli/streams.h"
#include "live/stats.h"

#include <sys/mman.h>
#include <unistd.h>

/* Returns a file in memory, or -1. */
static int fetch_trace(const char *url, FetchOptions how, GError **error)
{
    g_autoptr(GBytes) body = NULL;
    if (!fetch_all(&url, 1, &how, &body, error))
        return -1;
    size_t size;
    const void *bytes = g_bytes_get_data(body, &size);
    int fd = memfd_create("trace", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, bytes, size, 0) == (ssize_t)size)
        return fd;
    error_set_errno(error, "cannot keep the trace of %s", fetch_shown_name(url));
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool finish(FILE *out, const Settings *settings, bool is_printed, bool is_complete,
                   GError **error)
{
    if (is_printed && !is_complete)
        streams_tell("the trace is incomplete: it is still being written or was cut short");
    return streams_close_output(out, settings->output, is_printed ? error : NULL) && is_printed;
}

static bool print_records(const Settings *settings, int fd, const char *source, GError **error)
{
    FILE *out = streams_open_output(settings->output, source, error);
    if (!out)
        return false;
    StatsStyle style = {settings->stats_options, settings->report.json};
    bool is_complete = false;
    bool is_printed = stats_print_all(fd, style, settings->filter.from_ns, settings->filter.to_ns,
                                      out, &is_complete, error);
    if (!is_printed)
        g_prefix_error(error, "%s: ", streams_source_name(source));
    return finish(out, settings, is_printed, is_complete, error);
}

static bool print_series(const Invocation *invocation, char *const *names, GError **error)
{
    const Settings *settings = &invocation->settings;
    g_autoptr(SeriesSource) series = series_source_open(names, invocation->verb->name, error);
    ReportRequest request = {invocation->verb, settings, .names = names};
    FILE *out = series ? run_report_open_output(&request, error) : NULL;
    if (!out)
        return false;
    Notes notes = {0};
    series_source_add_notes(series, &notes);
    streams_tell_notes(&notes);
    notes_clear(&notes);

    StatsStyle style = {settings->stats_options, settings->report.json};
    bool is_complete = false;
    bool is_printed = stats_print_joined(series->join, style, settings->filter.from_ns,
                                         settings->filter.to_ns, out, &is_complete, error);
    return finish(out, settings, is_printed, is_complete, error);
}

static bool run_stats(const Invocation *invocation, G_GNUC_UNUSED int *status, GError **error)
{
    char *const *names = run_report_names(invocation, 0);
    const char *source = names[0];
    if (names[1] || series_source_is_named(source))
        return print_series(invocation, names, error);
    int fd = streams_is_url(source)
                 ? fetch_trace(source, sources_fetch_options(&invocation->settings.source), error)
                 : streams_open_source(source, error);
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
    .options = OPTIONS_OUTPUT | OPTIONS_URL | OPTIONS_JSON | OPTIONS_STATS | OPTIONS_RANGE,
    .run = run_stats,
};
