/* The one report that needs a profile of every measure. */
#include "cli/verbs.h"

#include "cli/refine.h"
#include "cli/run_report.h"
#include "cli/streams.h"
#include "cli/suggestion.h"
#include "report/legend.h"
#include "report/page.h"
#include "server/fetch.h"

static Profile *load(Sources *sources, const Settings *settings, GError **error)
{
    g_autoptr(Profile) profile = sources_profile(sources, settings, false, error);
    return profile && refine_profile(profile, &VERB_HTML, settings, error)
               ? g_steal_pointer(&profile)
               : NULL;
}

/* A profile's types may have no names, or the same one. */
static char *index_of_type(char *const *types, size_t type)
{
    bool is_clear = *types[type] && !g_ascii_isdigit(*types[type]);
    for (size_t i = 0; i < type; i++)
        is_clear &= !g_str_equal(types[i], types[type]);
    return is_clear ? g_strdup(types[type]) : g_strdup_printf("%zu", type);
}

static bool is_same_type(const Profile *a, const Profile *b)
{
    return a->chosen == b->chosen && g_str_equal(profile_text(a, a->types.items[a->chosen].name),
                                                 profile_text(b, b->types.items[b->chosen].name));
}

/* What was not recorded is left out, unless it was asked for or there is nothing else. */
static bool add_measures(Page *page, Sources *sources, char *const *types, const Settings *settings,
                         GError **error)
{
    g_autoptr(GError) absence = NULL;
    g_autoptr(Profile) chosen = load(sources, settings, &absence);
    bool has_main = false;
    for (size_t i = 0; types[i] && (chosen || !settings->sample_index); i++) {
        g_autofree char *sample_index = index_of_type(types, i);
        Settings own = *settings;
        own.sample_index = sample_index;
        g_autoptr(Profile) profile = load(sources, &own, NULL);
        if (!profile)
            continue;
        bool is_main = !has_main && (!chosen || is_same_type(profile, chosen));
        page_add_measure(page, profile, is_main);
        has_main |= is_main;
    }
    if (chosen && !has_main)
        page_add_measure(page, chosen, true);
    else if (!has_main)
        g_propagate_error(error, g_steal_pointer(&absence));
    return chosen || has_main;
}

/* The sources, and what narrows them. */
static char *title_of(char *const *names, const Settings *settings)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (; *names; names++)
        g_ptr_array_add(words, g_path_get_basename(fetch_shown_name(*names)));
    g_autofree char *selection = suggestion_arguments(&settings->filter, DEFAULT_TRACE_PATH);
    if (*selection)
        g_ptr_array_add(words, g_strdup(selection + 1));
    legend_add_filters(words, &settings->stack_filter);
    g_ptr_array_add(words, NULL);
    return g_strjoinv(" ", (char **)words->pdata);
}

static bool run_html(const Invocation *invocation, int *status G_GNUC_UNUSED, GError **error)
{
    const Settings *settings = &invocation->settings;
    ReportRequest request = {&VERB_HTML, settings, .names = run_report_names(invocation, 0)};
    g_autoptr(Sources) sources = sources_open(request.names, &settings->source, error);
    if (!sources)
        return false;

    ReportOptions options = settings->report;
    if (!settings->trims)
        options.row_count = 0;
    g_auto(GStrv) types = sources_sample_types(sources);
    g_autofree char *title = title_of(request.names, settings);
    g_autoptr(Page) page = page_new(title, g_strv_length(types), &options);
    if (!add_measures(page, sources, types, settings, error))
        return false;
    /* Some of the summary's figures cannot be limited to a zone. */
    if (sources_recording(sources) && !settings->filter.zone) {
        Recording *recording = sources_recording_until(sources, settings->filter.to_ns, error);
        g_autoptr(Selection) selection =
            recording ? selection_new(recording, &settings->filter, error) : NULL;
        if (!selection)
            return false;
        page_add_summary(page, selection);
    }

    FILE *out = run_report_open_output(&request, error);
    if (!out)
        return false;
    page_write(page, out);
    return streams_close_output(out, settings->output, error);
}

const Verb VERB_HTML = {
    .name = "html",
    .purpose = "write one page with the overview, flame graphs and top tables",
    .details = "It has every measure that the source has, and opens with that of --sample_index.\n"
               "It needs no server and no network, so it can be sent to someone.",
    .examples = "  sonde html -o report.html\n"
                "  sonde html --diff-base old.pb.gz new.pb.gz -o change.html\n",
    .operands = OPERANDS_SOURCE,
    .options = OPTIONS_OF_STACKS,
    .run = run_html,
    .needs_names = true,
};
