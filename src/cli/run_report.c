/* The path that every report takes: read, select, write. The output is opened last, so that a
 * failure leaves an earlier report in place. */
#include "cli/run_report.h"

#include "base/error.h"
#include "base/progress.h"
#include "cli/progress_line.h"
#include "cli/refine.h"
#include "cli/series_source.h"
#include "cli/streams.h"
#include "cli/suggestion.h"
#include "server/fetch.h"

#include <unistd.h>

static GRegex *compile(const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, &cause);
    if (!regex)
        error_set_usage(error, "%s", cause->message);
    return regex;
}

FILE *run_report_open_output(const ReportRequest *request, GError **error)
{
    if (request->out)
        return request->out;
    const Settings *settings = request->settings;
    const TextList *lists[] = {&settings->source.bases, &settings->source.diff_bases};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        vec_each (name, lists[i]) {
            if (!streams_check_output(settings->output, *name, error))
                return NULL;
        }
    }
    for (char *const *name = request->names; *name; name++) {
        if (!streams_check_output(settings->output, *name, error))
            return NULL;
    }

    FILE *out = streams_open_output(settings->output, NULL, error);
    if (out && request->verb->is_binary && isatty(fileno(out))) {
        streams_close_output(out, settings->output, NULL);
        error_set_usage(error, "%s is binary, and not for a terminal: give -o FILE",
                        request->verb->name);
        return NULL;
    }
    return out;
}

static bool close_output(FILE *out, const ReportRequest *request, GError **error)
{
    return request->out || streams_close_output(out, request->settings->output, error);
}

static bool report_on_recording(const Sources *sources, const ReportRequest *request,
                                const ReportOptions *options, GError **error)
{
    if (!sources_recording(sources))
        return error_set(error, "%s needs one trace, as `sonde record` makes", request->verb->name);
    Recording *recording = sources_recording_until(sources, request->settings->filter.to_ns, error);
    if (!recording)
        return false;
    if (request->settings->filter.zone && g_strv_contains(request->verb->refusals, "zone"))
        return error_set_usage(error,
                               "%s cannot be limited to a zone; zones, top, waits and allocs can",
                               request->verb->name);
    g_autoptr(Selection) selection = selection_new(recording, &request->settings->filter, error);
    if (!selection || !selection_require(selection, request->verb->needs, error))
        return false;
    FILE *out = run_report_open_output(request, error);
    if (!out)
        return false;
    request->verb->on_selection(selection, options, out);
    return close_output(out, request, error);
}

static bool write_what_may_fail(const Profile *profile, const ReportRequest *request,
                                const ReportOptions *options, ProgressLine **progress,
                                GError **error)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *draft = open_memstream(&bytes, &size);
    if (!draft)
        return error_set_errno(error, "cannot make the report");
    bool is_made = request->verb->try_on_profile(profile, options, draft, error);
    fclose(draft);
    g_clear_pointer(progress, progress_line_stop);
    FILE *out = is_made ? run_report_open_output(request, error) : NULL;
    if (out)
        fwrite(bytes, 1, size, out);
    free(bytes);
    return out && close_output(out, request, error);
}

static bool write_report(const Profile *profile, const ReportRequest *request,
                         const ReportOptions *options, ProgressLine **progress, GError **error)
{
    const Verb *verb = request->verb;
    if (verb->try_on_profile)
        return write_what_may_fail(profile, request, options, progress, error);
    FILE *out = run_report_open_output(request, error);
    if (!out)
        return false;
    FILE *stream = *progress ? progress_line_until_output(g_steal_pointer(progress), out) : out;
    if (verb->on_profile)
        verb->on_profile(profile, options, stream);
    else
        verb->export(profile, stream);
    if (stream != out)
        fclose(stream);
    return close_output(out, request, error);
}

static bool report_on_profile(Sources *sources, const ReportRequest *request,
                              const ReportOptions *options, GError **error)
{
    const Settings *settings = request->settings;
    Settings asked = *settings;
    asked.filter.drops_labels =
        request->verb->ignores_labels && !stack_filter_uses_labels(&settings->stack_filter);
    g_autoptr(Profile) profile = sources_profile(sources, &asked, request->is_last, error);
    if (!profile)
        return false;
    g_autoptr(ProgressLine) progress = progress_line_start();
    progress_begin("making the report", 0);
    if (!refine_profile(profile, request->verb, settings, error) ||
        !write_report(profile, request, options, &progress, error))
        return false;
    if (!request->out && (request->verb->export || request->verb->omits_notes))
        streams_tell_notes(&profile->notes);
    return true;
}

static bool check_request(const ReportRequest *request, GError **error)
{
    if (!request->pattern && request->verb->operands == OPERANDS_FUNCTION_SOURCE)
        return error_set_usage(error, "%s needs a REGEX, the pattern that names a function",
                               request->verb->name);
    return options_check(request->settings, error);
}

bool run_report_on(Sources *sources, const ReportRequest *request, GError **error)
{
    if (!check_request(request, error))
        return false;
    const Settings *settings = request->settings;
    g_autoptr(GRegex) pattern = request->pattern ? compile(request->pattern, error) : NULL;
    if (request->pattern && !pattern)
        return false;

    char *const *names = sources_skip_binary(request->names);
    g_autofree char *arguments =
        sources_recording(sources) && names[1]
            ? suggestion_arguments_for_files(&settings->filter, names)
            : suggestion_arguments(&settings->filter, fetch_shown_name(names[0]));
    ReportOptions options = settings->report;
    options.pattern = pattern;
    options.arguments = arguments;
    options.filter = &settings->stack_filter;
    if (!settings->trims) {
        options.row_count = 0;
        options.node_fraction = options.edge_fraction = 0;
    }
    return request->verb->on_selection ? report_on_recording(sources, request, &options, error)
                                       : report_on_profile(sources, request, &options, error);
}

GBytes *run_report_in_memory(Sources *sources, ReportRequest request, GError **error)
{
    char *bytes = NULL;
    size_t size = 0;
    request.out = open_memstream(&bytes, &size);
    if (!request.out)
        g_error("out of memory");
    bool is_made = run_report_on(sources, &request, error);
    if (fclose(request.out) != 0 && is_made)
        is_made = error_set_errno(error, "cannot make the report");
    g_autoptr(GBytes) report = g_bytes_new_with_free_func(bytes, size, free, bytes);
    return is_made ? g_steal_pointer(&report) : NULL;
}

/* HOST:PORT may as well be a pattern for the default trace, if that is here. */
static bool names_server(const char *word)
{
    return fetch_is_url(word) &&
           (g_regex_match_simple("://|^(localhost|127\\.0\\.0\\.1|\\[::1]):", word, G_REGEX_RAW,
                                 0) ||
            access(DEFAULT_TRACE_PATH, F_OK) != 0);
}

/* A function often has the name of a program in the same folder. */
static bool begins_with_pattern(const Invocation *invocation)
{
    const GPtrArray *operands = invocation->operands;
    Operands kind = invocation->verb->operands;
    if (invocation->pattern || !operands->len || kind == OPERANDS_SOURCE)
        return false;
    const char *first = operands->pdata[0];
    if (operands->len > 1)
        return !trace_join_identify(first, &(uint64_t){0});
    if (g_str_equal(first, "-") || g_str_has_suffix(first, ".sonde") || names_server(first))
        return false;
    return kind == OPERANDS_FUNCTION_SOURCE || !g_file_test(first, G_FILE_TEST_EXISTS) ||
           g_file_test(first, G_FILE_TEST_IS_DIR);
}

char *const *run_report_names(const Invocation *invocation, size_t first)
{
    static char *const DEFAULT[] = {DEFAULT_TRACE_PATH, NULL};
    return invocation->operands->len > first ? (char **)invocation->operands->pdata + first
                                             : DEFAULT;
}

bool run_report(const Invocation *invocation, int *status G_GNUC_UNUSED, GError **error)
{
    bool has_pattern = begins_with_pattern(invocation);
    ReportRequest request = {invocation->verb, &invocation->settings,
                             has_pattern ? invocation->operands->pdata[0] : invocation->pattern,
                             run_report_names(invocation, has_pattern), .is_last = true};
    if (!check_request(&request, error)) /* before the sources are read, which may take long */
        return false;
    if (request.verb->on_selection &&
        !series_source_check_names(request.names, request.verb->name, error))
        return false;

    g_autoptr(Sources) sources = sources_open(request.names, &invocation->settings.source, error);
    return sources && run_report_on(sources, &request, error);
}
