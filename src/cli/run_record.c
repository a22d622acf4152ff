#include "cli/verbs.h"

#include "base/error.h"
#include "base/units.h"
#include "cli/listen.h"
#include "cli/preset.h"
#include "cli/push.h"
#include "cli/series_source.h"
#include "cli/stats_output.h"
#include "cli/streams.h"
#include "cli/suggestion.h"
#include "record/record.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* A larger trace takes long enough to read that the user should be the one to ask for it. */
#define SUMMARY_LIMIT_BYTES (32 * MIB)

static bool summarize(char *path, ReportOptions options, GError **error)
{
    struct stat file = {0};
    g_autoptr(SeriesSource) series = NULL;
    if (stat(path, &file) != 0 && series_source_is_named(path) &&
        !(series = series_source_open((char *[]){path, NULL}, "summary", error)))
        return false;
    if (!series && !S_ISREG(file.st_mode))
        return true;

    g_autofree char *arguments = suggestion_arguments(&FILTER_ALL, path);
    int64_t size_bytes = series ? (int64_t)trace_join_size_bytes(series->join) : file.st_size;
    if (size_bytes > SUMMARY_LIMIT_BYTES) {
        g_autofree char *message = g_strdup_printf("recorded %s; `sonde summary%s` sums it up",
                                                   units_size(size_bytes).text, arguments);
        streams_tell(message);
        return true;
    }

    g_autoptr(Recording) own = series ? NULL : streams_read(path, error);
    Recording *recording = series ? series_source_recording(series, TIME_NEVER, error) : own;
    if (!recording)
        return false;
    g_autoptr(Selection) selection = selection_new(recording, &FILTER_ALL, error);
    if (!selection)
        return false;
    options.arguments = arguments;
    fputc('\n', stderr);
    report_summary(selection, &options, stderr);
    return true;
}

static bool ask_for_stats(const Settings *settings, StatsOutput *output, RecordOptions *options,
                          GError **error)
{
    StatsInterval interval = settings->stats_interval;
    if (!interval.time_ns && !interval.allocated_bytes) {
        if (!settings->stats_options && !settings->stats_output)
            return true;
        interval.time_ns = NS_PER_SECOND;
    }
    if (interval.allocated_bytes && (options->attach_pid || options->heap_mode == HEAP_MODE_OFF))
        return error_set_usage(error,
                               "--stats-interval: an amount allocated needs the heap, which is not "
                               "recorded with %s; give a time",
                               options->attach_pid ? "-p" : "--heap=off");

    output->destination = settings->stats_output ? settings->stats_output : "stderr";
    options->stats_interval_ns = interval.time_ns;
    options->stats_interval_bytes = interval.allocated_bytes;
    options->stats_options = settings->stats_options;
    options->tell = streams_tell_unless_stuck;
    record_add_listener(options, stats_output_listener(output));
    return true;
}

static bool parse_rotation(const char *text, RecordOptions *options, GError **error)
{
    static const int64_t LEAST_NS = 100 * NS_PER_MS, LEAST_BYTES = 16 * KIB;
    if (!text[strspn(text, "0123456789. ")])
        return error_set_usage(error, "--rotate: '%s' could be seconds or bytes: add s or B", text);
    if (!g_str_has_suffix(text, "M") && units_parse_time(text, &options->rotate_ns, NULL))
        return options->rotate_ns >= LEAST_NS ||
               error_set_usage(error, "--rotate: a time must be at least %s",
                               units_time(LEAST_NS).text);
    if (!units_parse_size(text, &options->rotate_bytes, NULL))
        return error_set_usage(
            error, "--rotate: '%s' is neither a time, such as 10m, nor a size, such as 100MB",
            text);
    return options->rotate_bytes >= LEAST_BYTES ||
           error_set_usage(error, "--rotate: a size must be at least %s",
                           units_size(LEAST_BYTES).text);
}

static bool ask_for_bounds(const Settings *settings, RecordOptions *options, GError **error)
{
    if (settings->rotate && settings->last_ns)
        return error_set_usage(error, "--rotate and --last cannot both be given");
    if (settings->keep_count && !settings->rotate && !settings->last_ns)
        return error_set_usage(error, "--keep needs --rotate or --last");
    options->keep_count = (uint32_t)settings->keep_count;
    options->last_ns = settings->last_ns;
    return !settings->rotate || parse_rotation(settings->rotate, options, error);
}

bool run_record(const Invocation *invocation, int *status, GError **error)
{
    const Settings *settings = &invocation->settings;
    g_autoptr(GPtrArray) spent_paths = g_ptr_array_new_with_free_func(g_free);
    RecordOptions options = {
        .output_path = settings->output ? settings->output : DEFAULT_TRACE_PATH,
        .command = (char **)invocation->operands->pdata,
        .attach_pid = (uint32_t)settings->filter.pid,
        .duration_ns = settings->duration_ns,
        .frequency_hz = (uint32_t)settings->frequency_hz,
        .heap_mode = settings->heap_mode,
        .heap_interval_bytes = (uint64_t)settings->heap_interval_bytes,
        .segment_bytes = (uint64_t)settings->segment_bytes,
        .records_waits = settings->records_waits,
        .records_lua = settings->records_lua,
        .memory_interval_ns = settings->memory_interval_ns,
        .memory_limit_bytes = settings->memory_limit_bytes,
        .spent_paths = spent_paths,
        .is_quiet = settings->quiet,
        .tell = streams_tell,
    };
    if (g_str_equal(options.output_path, "-"))
        return error_set_usage(error, "standard output is the program's: give -o a file or a pipe");
    if (!preset_apply(invocation, &options, error))
        return false;
    StatsOutput stats = {0};
    Listen listen = {0};
    Push *push = NULL;
    bool has_run = ask_for_bounds(settings, &options, error) &&
                   ask_for_stats(settings, &stats, &options, error) &&
                   push_open(&push, settings, &options, error) &&
                   listen_open(&listen, invocation, &options, error) &&
                   record_run(&options, status, error);
    listen_close(&listen, &options);
    push_close(push, has_run);
    stats_output_close(&stats, has_run);
    for (guint i = 0; i < spent_paths->len; i++)
        unlink(spent_paths->pdata[i]);
    if (!has_run)
        return false;

    /* The status is the program's, whatever becomes of the summary. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(GError) failure = NULL;
    if (!settings->quiet && !summarize((char *)options.output_path, settings->report, &failure))
        streams_tell(failure->message);
    return true;
}
