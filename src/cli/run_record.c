#include "cli/verbs.h"

#include "base/error.h"
#include "base/units.h"
#include "cli/streams.h"
#include "cli/suggestion.h"
#include "record/record.h"

#include <signal.h>
#include <sys/stat.h>

/* A larger trace takes long enough to read that the user should be the one to ask for it. */
#define SUMMARY_LIMIT_BYTES (32 * MIB)

static bool summarize(const char *path, ReportOptions options, GError **error)
{
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;

    g_autofree char *arguments = suggestion_arguments(&FILTER_ALL, path);
    if (file.st_size > SUMMARY_LIMIT_BYTES) {
        g_autofree char *message = g_strdup_printf("recorded %s; `sonde summary%s` sums it up",
                                                   units_size(file.st_size).text, arguments);
        streams_tell(message);
        return true;
    }

    g_autoptr(Recording) recording = streams_read(path, error);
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

bool run_record(const Invocation *invocation, int *status, GError **error)
{
    const Settings *settings = &invocation->settings;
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
        .memory_interval_ns = settings->memory_interval_ns,
        .memory_limit_bytes = settings->memory_limit_bytes,
        .tell = streams_tell,
    };
    if (g_str_equal(options.output_path, "-"))
        return error_set_usage(error, "standard output is the program's: give -o a file or a pipe");
    if (!record_run(&options, status, error))
        return false;

    /* The status is the program's, whatever becomes of the summary. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(GError) failure = NULL;
    if (!settings->quiet && !summarize(options.output_path, settings->report, &failure))
        streams_tell(failure->message);
    return true;
}
