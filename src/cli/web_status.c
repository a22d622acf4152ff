#include "cli/web_status.h"

#include "cli/web_query.h"
#include "model/profile_select.h"
#include "report/json.h"
#include "server/fetch.h"

/* The page knows only one spelling of a flag, and a shortcut may be off. Any
 * other value stays as it was typed, which loses no digits. */
static void put_option(json_t *options, const Settings *settings, const Option *option,
                       const char *typed)
{
    g_autofree char *key = g_strdelimit(g_strdup(option->name), "-", '_');
    g_autofree char *value =
        typed && option->type != OPTION_FLAG ? g_strdup(typed) : options_format(settings, option);
    json_put_text(options, key, value);
}

/* Those of the command line, which the page starts from. */
static void put_options(json_t *options, const Invocation *invocation)
{
    vec_each (given, &invocation->given) {
        const Option *option = given->option;
        if (!(option->group & invocation->verb->options & WEB_URL_OPTIONS))
            continue;
        if (option->type != OPTION_SHORTCUT) {
            put_option(options, &invocation->settings, option, given->value);
            continue;
        }
        g_autoptr(GArray) meanings = options_expand(option);
        for (guint i = 0; i < meanings->len; i++)
            put_option(options, &invocation->settings,
                       g_array_index(meanings, GivenOption, i).option, NULL);
    }
}

static void put_sample_types(json_t *status, Sources *sources, Recording *recording)
{
    g_auto(GStrv) names = sources_sample_types(sources);
    g_autoptr(Selection) all = recording ? selection_new(recording, &FILTER_ALL, NULL) : NULL;
    json_t *types = json_put_array(status, "sample_types");
    const char *chosen = NULL;
    for (char **name = names; *name; name++) {
        Measure measure;
        bool is_measure = all && measure_parse(*name, &measure, NULL);
        if (is_measure && !profile_can_select(all, measure, NULL))
            continue;
        json_array_append_new(types, json_text(*name));
        if (!chosen && is_measure && !g_str_equal(measure_info(measure)->unit, "count"))
            chosen = *name;
    }
    json_put_text(status, "default_sample_type",
                  chosen ? chosen : sources_default_sample_type(sources));
}

static void put_names(json_t *status, const char *key, const char *const *names, size_t count)
{
    json_t *shown = json_put_array(status, key);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(shown, json_text(fetch_shown_name(names[i])));
}

json_t *web_status(const WebSource *source, Sources *sources)
{
    const SourceOptions *options = &source->invocation->settings.source;
    Recording *recording = sources_recording(sources);
    json_t *status = json_object();
    json_put_text(status, "version", SONDE_VERSION);
    char *const *names = recording ? sources_skip_binary(source->names) : source->names;
    put_names(status, "sources", (const char *const *)names, g_strv_length((char **)names));
    put_names(status, "bases", options->bases.items, options->bases.count);
    put_names(status, "diff_bases", options->diff_bases.items, options->diff_bases.count);
    json_put_text(status, "command",
                  recording && recording->has_settings ? recording->settings.command : NULL);
    json_put(status, "has_trace", json_boolean(recording));
    json_put(status, "has_base", json_boolean(options->bases.count || options->diff_bases.count));
    json_put(status, "is_live", json_boolean(source->is_live && recording && !recording->has_end));
    json_put(status, "start_ns", recording ? json_integer(recording->start_ns) : json_null());
    json_put(status, "end_ns", recording ? json_integer(recording->end_ns) : json_null());
    json_put(status, "watermark_ns",
             recording ? json_integer(recording->watermark_ns) : json_null());
    put_sample_types(status, sources, recording);
    put_options(json_put_object(status, "options"), source->invocation);
    return status;
}
