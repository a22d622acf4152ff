#include "cli/web_query.h"

#include "base/error.h"
#include "cli/run_report.h"

void web_answer_clear(WebAnswer *answer)
{
    g_clear_pointer(&answer->body, g_bytes_unref);
}

/* Any report that is not binary, and those that only the page asks for. An answer is made whole in
 * memory. */
static const Verb *find_verb(const char *name, GError **error)
{
    for (const Verb *verb = PAGE_VERBS; verb->name; verb++) {
        if (g_str_equal(name, verb->name))
            return verb;
    }
    const Verb *verb = verbs_find(name);
    if (verb && verb->is_bulky) {
        error_set(error,
                  "%s is not served, as its export can be far larger than the trace: "
                  "run `sonde %s` on the trace, or on this server's URL",
                  name, name);
        return NULL;
    }
    if (verb && verb->run == run_report && !verb->is_binary)
        return verb;
    g_set_error(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND, "'%s' is not a report that is served",
                name);
    return NULL;
}

static bool take_argument(HttpArgument argument, Settings *settings, ReportRequest *request,
                          GError **error)
{
    const Verb *verb = request->verb;
    if (g_str_equal(argument.name, "token") || !*argument.name)
        return true;
    if (g_str_equal(argument.name, "pattern") && verb->operands != OPERANDS_SOURCE) {
        request->pattern = argument.value;
        return true;
    }
    const Option *option = options_find(argument.name);
    if (!option || !(option->group & verb->options))
        return error_set_usage(error, "%s does not take '%s'", verb->name, argument.name);
    if (!(option->group & verb->options & WEB_URL_OPTIONS))
        return error_set_usage(error, "--%s can be given only to the command that serves",
                               option->name);
    if (!argument.value && !options_is_flag(option))
        return error_set_usage(error, "%s needs a value", argument.name);
    return options_set(settings, option, argument.value, error);
}

static Settings settings_for_request(const Settings *served, const Verb *verb)
{
    Settings settings = options_defaults();
    settings.report.json = verb->options & OPTIONS_JSON;
    settings.report.source_path = served->report.source_path;
    settings.report.trim_path = served->report.trim_path;
    settings.report.tools = served->report.tools;
    settings.report.confines_source = true;
    return settings;
}

bool web_query_run(const WebSource *source, Sources *sources, const char *verb_name,
                   const GArray *arguments, WebAnswer *answer, GError **error)
{
    const Verb *verb = find_verb(verb_name, error);
    if (!verb)
        return false;
    Settings settings = settings_for_request(&source->invocation->settings, verb);
    ReportRequest request = {verb, &settings, .names = source->names};
    for (guint i = 0; i < arguments->len; i++) {
        if (!take_argument(g_array_index(arguments, HttpArgument, i), &settings, &request, error))
            return false;
    }
    answer->format = settings.report.json ? "json" : verb == &VERB_SVG ? "svg" : "text";
    answer->body = run_report_in_memory(sources, request, error);
    return answer->body;
}

bool web_query_run_text(const WebSource *source, Sources *sources, const char *text,
                        WebAnswer *answer, GError **error)
{
    const char *end = strchrnul(text, '?');
    g_autofree char *verb_name = g_strndup(text, (size_t)(end - text));
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(HttpArgument));
    g_autoptr(GError) malformed = NULL;
    GUriParamsIter each;
    g_uri_params_iter_init(&each, end + (*end == '?'), -1, "&", G_URI_PARAMS_WWW_FORM);
    for (char *name, *value; g_uri_params_iter_next(&each, &name, &value, &malformed);) {
        g_ptr_array_add(words, name);
        g_ptr_array_add(words, value);
        g_array_append_vals(arguments, &(HttpArgument){name, value}, 1);
    }
    if (malformed)
        return error_set_usage(error, "%s", malformed->message);
    return web_query_run(source, sources, verb_name, arguments, answer, error);
}
