#include "cli/verbs.h"

#include "base/error.h"
#include "cli/refine.h"
#include "cli/run_report.h"
#include "cli/streams.h"
#include "report/check.h"

static const double DEFAULT_LEAST_FRACTION = 0.005;

static Profile *load(const Settings *settings, char *const *names, const char *sample_index,
                     GError **error)
{
    Settings alone = *settings;
    alone.source.bases = (TextList){0};
    alone.sample_index = sample_index;
    g_autoptr(Sources) sources = sources_open(names, &alone.source, error);
    g_autoptr(Profile) profile = sources ? sources_profile(sources, &alone, true, error) : NULL;
    return profile && refine_profile(profile, &VERB_CHECK, settings, error)
               ? g_steal_pointer(&profile)
               : NULL;
}

static const char *unit_of(const Profile *profile)
{
    return profile_text(profile, profile->types.items[profile->chosen].unit);
}

/* The base must have the measure that the newer profile is judged by. */
static Profile *load_base(const Settings *settings, const Profile *after, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    vec_each (name, &settings->source.bases)
        g_ptr_array_add(names, (char *)*name);
    const char *type = profile_text(after, after->types.items[after->chosen].name);
    g_autoptr(Profile) before = load(settings, (char **)names->pdata, *type ? type : NULL, error);
    if (!before)
        g_prefix_error(error, "--base: ");
    else if (!g_str_equal(unit_of(before), unit_of(after)))
        error_set(error, "the base has %s in %s, and the other in %s", type, unit_of(before),
                  unit_of(after));
    else
        return g_steal_pointer(&before);
    return NULL;
}

static bool run_check(const Invocation *invocation, int *status, GError **error)
{
    const Settings *settings = &invocation->settings;
    if (!settings->source.bases.count)
        return error_set_usage(error, "check needs --base, the profile to compare with");
    if (settings->source.diff_bases.count || settings->comparison.normalizes)
        return error_set_usage(error, "check takes neither --diff-base nor --normalize");

    ReportRequest request = {&VERB_CHECK, settings, .names = run_report_names(invocation, 0)};
    g_autoptr(Profile) after = load(settings, request.names, settings->sample_index, error);
    g_autoptr(Profile) before = after ? load_base(settings, after, error) : NULL;
    if (!before)
        return false;
    if (!profile_whole(after).value && profile_whole(before).value)
        notes_add(&after->notes, "the newer profile is empty");
    vec_each (note, &before->notes)
        notes_add(&after->notes, "in the base, %s", *note);

    const ReportOptions *options = &settings->report;
    RegressionRules rules = {
        .nodes = {options->granularity, options->show_columns, false, options->trim_path, NULL},
        .by_cum = options->by_cum,
        .max_growth = settings->max_growth,
        .least_fraction =
            options->node_fraction < 0 ? DEFAULT_LEAST_FRACTION : options->node_fraction,
    };
    g_auto(Regressions) regressions = regressions_find(before, after, &rules);
    FILE *out = run_report_open_output(&request, error);
    if (!out)
        return false;
    report_check(after, &regressions, settings->max_growth, options, out);
    *status = regressions.items.count > 0;
    return streams_close_output(out, settings->output, error);
}

const Verb VERB_CHECK = {
    .name = "check",
    .purpose = "fail if functions cost more than in a base profile",
    .details =
        "A gate for CI: it names each function that grew by more than the limit and by more\n"
        "than noise, and then exits with 1. Both runs must have done the same work.",
    .examples = "  sonde check --base main.sonde branch.sonde --max-growth 5%\n"
                "  sonde check --base old.pb.gz new.pb.gz --sample_index=alloc_space --cum\n",
    .operands = OPERANDS_SOURCE,
    .options = (OPTIONS_OF_STACKS & ~(OPTIONS_VALUES | OPTIONS_ROWS | OPTIONS_BASE)) |
               OPTIONS_JSON | OPTIONS_CHECK,
    .refusals = {"diff-base", "normalize"},
    .run = run_check,
};
