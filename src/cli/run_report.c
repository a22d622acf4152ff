/* The path that every report takes: read, select, write. The output is opened last, so that a
 * failure leaves an earlier report in place. */
#include "cli/verbs.h"

#include "base/error.h"
#include "cli/streams.h"
#include "cli/suggestion.h"
#include "model/external_frames.h"
#include "model/profile_select.h"

#include <unistd.h>

typedef struct {
    const char *pattern; /* may be NULL */
    const char *source;
} Request;

static bool looks_like_source(const Verb *verb, const char *operand)
{
    if (g_str_equal(operand, "-") || g_str_has_suffix(operand, ".sonde"))
        return true;
    /* A function often has the name of a program in the same folder. */
    return verb->operands != OPERANDS_FUNCTION_SOURCE && g_file_test(operand, G_FILE_TEST_EXISTS) &&
           !g_file_test(operand, G_FILE_TEST_IS_DIR);
}

static Request read_operands(const Invocation *invocation)
{
    char **operands = (char **)invocation->operands->pdata;
    if (invocation->operands->len == 0)
        return (Request){.source = DEFAULT_TRACE_PATH};
    if (invocation->operands->len == 2)
        return (Request){operands[0], operands[1]};
    if (invocation->verb->operands == OPERANDS_SOURCE ||
        looks_like_source(invocation->verb, operands[0]))
        return (Request){.source = operands[0]};
    return (Request){operands[0], DEFAULT_TRACE_PATH};
}

static GRegex *compile(const char *pattern, GError **error)
{
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(pattern, G_REGEX_RAW, 0, &cause);
    if (!regex)
        error_set_usage(error, "%s", cause->message);
    return regex;
}

static void export(const Verb *verb, const Profile *profile, FILE *out)
{
    verb->export(profile, out);
    vec_each (note, &profile->notes) {
        g_autofree char *message = g_strconcat("warning: ", *note, NULL);
        streams_tell(message);
    }
}

static bool write_report(const Invocation *invocation, const Selection *selection,
                         const char *source, const ReportOptions *options, GError **error)
{
    const Verb *verb = invocation->verb;
    const Settings *settings = &invocation->settings;
    g_autoptr(Profile) profile = NULL;
    if (verb->on_selection ? !selection_require(selection, verb->needs, error)
                           : !(profile = profile_select(selection, settings->measure, error)))
        return false;
    if (profile && settings->hides_external)
        external_frames_hide(profile);

    FILE *out = streams_open_output(settings->output, source, error);
    if (!out)
        return false;
    if (verb->is_binary && isatty(fileno(out))) {
        streams_close_output(out, settings->output, NULL);
        return error_set_usage(error, "%s is binary, and not for a terminal: give -o FILE",
                               verb->name);
    }

    if (verb->on_selection)
        verb->on_selection(selection, options, out);
    else if (verb->on_profile)
        verb->on_profile(profile, options, out);
    else
        export(verb, profile, out);
    return streams_close_output(out, settings->output, error);
}

bool run_report(const Invocation *invocation, int *status G_GNUC_UNUSED, GError **error)
{
    const Settings *settings = &invocation->settings;
    Request request = read_operands(invocation);
    if (!request.pattern && invocation->verb->operands == OPERANDS_FUNCTION_SOURCE)
        return error_set_usage(error, "%s needs a REGEX that names a function",
                               invocation->verb->name);
    g_autoptr(GRegex) pattern = request.pattern ? compile(request.pattern, error) : NULL;
    if (request.pattern && !pattern)
        return false;

    g_autoptr(Recording) recording = streams_read(request.source, error);
    if (!recording)
        return false;
    g_autoptr(Selection) selection = selection_new(recording, &settings->filter, error);
    if (!selection)
        return false;

    g_autofree char *arguments = suggestion_arguments(&settings->filter, request.source);
    ReportOptions options = settings->report;
    options.pattern = pattern;
    options.arguments = arguments;
    return write_report(invocation, selection, request.source, &options, error);
}
