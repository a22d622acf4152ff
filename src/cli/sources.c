#include "cli/sources.h"

#include "base/error.h"
#include "base/progress.h"
#include "cli/progress_line.h"
#include "cli/source_group.h"
#include "cli/streams.h"
#include "model/profile_merge.h"
#include "model/profile_prune.h"
#include "model/profile_symbolize.h"
#include "model/profile_values.h"
#include "server/fetch.h"

#include <elf.h>
#include <unistd.h>

struct Sources {
    const SourceOptions *options;
    const char *binary; /* may be NULL */
    SourceGroup main;
    SourceGroup base;
    /* Without a trace it is the same for every report that has the same comparison. */
    Profile *result;
    Comparison result_comparison;
};

static bool has_base_range(const Comparison *comparison)
{
    return comparison->from_ns != COMPARISON_NOT_GIVEN || comparison->to_ns != COMPARISON_NOT_GIVEN;
}

/* NULL if there is nothing to compare with. */
static SourceGroup *base_of(Sources *sources, const Comparison *comparison)
{
    if (sources->base.sources.count && !comparison->ignores_bases)
        return &sources->base;
    return has_base_range(comparison) ? &sources->main : NULL;
}

static bool has_trace(const Sources *sources)
{
    return sources->main.trace_count || sources->base.trace_count;
}

FetchOptions sources_fetch_options(const SourceOptions *options)
{
    return (FetchOptions){options->seconds_ns, options->timeout_ns, IMPORT_LIMIT_BYTES,
                          options->tls_cert,   options->tls_key,    options->tls_ca};
}

static bool fetch_urls(Sources *sources, GError **error)
{
    g_autoptr(GPtrArray) remote = g_ptr_array_new(), urls = g_ptr_array_new();
    SourceGroup *groups[] = {&sources->main, &sources->base};
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        vec_each (source, &groups[i]->sources) {
            if (streams_is_url(source->name)) {
                g_ptr_array_add(remote, source);
                g_ptr_array_add(urls, (char *)source->name);
            }
        }
    }
    if (!urls->len)
        return true;

    FetchOptions how = sources_fetch_options(sources->options);
    g_autofree GBytes **bodies = g_new0(GBytes *, urls->len);
    progress_begin("waiting for the server", 0);
    if (!fetch_all((const char *const *)urls->pdata, urls->len, &how, bodies, error))
        return false;
    for (size_t i = 0; i < remote->len; i++)
        ((Source *)remote->pdata[i])->fetched = bodies[i];
    return true;
}

static Profile *subtract_base(Sources *sources, Profile *profile, SourceQuery query,
                              const Comparison *comparison, GError **error)
{
    Filter filter = query.filter ? *query.filter : FILTER_ALL;
    if (has_base_range(comparison)) {
        filter.from_ns = MAX(comparison->from_ns, 0);
        filter.to_ns = comparison->to_ns == COMPARISON_NOT_GIVEN ? TIME_NEVER : comparison->to_ns;
    }
    query.filter = &filter;
    SourceGroup *group = base_of(sources, comparison);
    g_autoptr(Profile) base = source_group_profile(group, &query, error);
    if (!base)
        return NULL;
    progress_begin("subtracting the base", 0);
    bool is_diff = group == &sources->main || sources->options->diff_bases.count;
    ProfileTerm plus = {.omits_ids = !is_diff && has_trace(sources)};
    ProfileTerm minus = {.is_negated = true, .is_diff_base = is_diff, .omits_ids = plus.omits_ids};
    g_autoptr(ProfileSum) sum = profile_sum_new();
    bool is_fit = profile_reconcile(profile, base, error);
    if (is_fit && comparison->normalizes)
        profile_normalize(profile, base);
    if (is_fit && profile_sum_add(sum, profile, plus, error) &&
        profile_sum_add(sum, base, minus, error))
        return profile_sum_finish(sum);
    g_prefix_error(error, "cannot subtract the base: ");
    return NULL;
}

static Profile *combine(Sources *sources, const SourceQuery *query, const Comparison *comparison,
                        GError **error)
{
    SourceGroup *base = base_of(sources, comparison);
    SourceQuery first = *query;
    first.is_last &= base != &sources->main;
    g_autoptr(Profile) profile = source_group_profile(&sources->main, &first, error);
    if (profile && base) {
        g_autoptr(Profile) whole = profile;
        profile = subtract_base(sources, whole, *query, comparison, error);
    }
    if (!profile)
        return NULL;

    const SourceOptions *options = sources->options;
    SymbolizeOptions naming = {options->symbolize, sources->binary, options->build_id};
    progress_begin("looking up names", 0);
    if (!profile_symbolize(profile, &naming, error))
        return NULL;
    profile_prune(profile);
    if (options->comment && *options->comment) {
        TextId comment = profile_add_text(profile, options->comment);
        vec_push(&profile->comments, comment);
    }
    return g_steal_pointer(&profile);
}

static bool read_all(Sources *sources, GError **error)
{
    G_GNUC_UNUSED g_autoptr(ProgressLine) progress = progress_line_start();
    ImportTextOptions how = {.ignores_comment_names =
                                 sources->binary ||
                                 !profile_symbolize_is_wanted(sources->options->symbolize)};
    if (!fetch_urls(sources, error) || !source_group_read(&sources->main, how, error) ||
        !source_group_read(&sources->base, how, error))
        return false;
    if (has_trace(sources) || sources->base.sources.count)
        return true;
    sources->result = combine(sources, &(SourceQuery){.is_last = true}, &COMPARISON_NONE, error);
    return sources->result;
}

char *const *sources_skip_binary(char *const *names)
{
    return names + (names[1] && source_file_has_magic(names[0], ELFMAG));
}

Sources *sources_open(char *const *names, const SourceOptions *options, GError **error)
{
    vec_use_huge_pages();
    Sources *sources = g_new0(Sources, 1);
    sources->options = options;
    if (sources_skip_binary(names) != names)
        sources->binary = *names++;
    for (; *names; names++)
        vec_push(&sources->main.sources, (Source){.name = *names});
    vec_each (name, options->bases.count ? &options->bases : &options->diff_bases)
        vec_push(&sources->base.sources, (Source){.name = *name});

    if (read_all(sources, error))
        return sources;
    sources_free(sources);
    return NULL;
}

Sources *sources_of_recording(const char *name, Recording *recording, const SourceOptions *options)
{
    Sources *sources = g_new0(Sources, 1);
    sources->options = options;
    sources->main.trace_count = 1;
    vec_push(&sources->main.sources, (Source){name, .is_trace = true, .recording = recording});
    return sources;
}

void sources_free(Sources *sources)
{
    source_group_clear(&sources->main);
    source_group_clear(&sources->base);
    g_clear_pointer(&sources->result, profile_free);
    g_free(sources);
}

/* Takes Go's names too. */
static bool parse_measure(const char *name, Measure *measure, GError **error)
{
    return measure_parse(g_str_equal(name, "delay")         ? "wait"
                         : g_str_equal(name, "contentions") ? "waits"
                                                            : name,
                         measure, error);
}

static bool choose_measure(const char *sample_index, Measure *measure, GError **error)
{
    bool is_given = sample_index && *sample_index;
    *measure = is_given && g_str_equal(sample_index, "0") ? MEASURE_SAMPLES : MEASURE_CPU;
    return !is_given || g_str_equal(sample_index, "0") || g_str_equal(sample_index, "1") ||
           parse_measure(sample_index, measure, error);
}

/* Beside a profile, traces give the measure that has the name of the profile's chosen type. */
static Profile *combine_with_profile(Sources *sources, Profile *imported, const Settings *settings,
                                     const char *sample_index, SourceQuery *query, GError **error)
{
    if (!profile_choose(imported, sample_index, error))
        return NULL;
    g_autofree char *name =
        g_strdup(profile_text(imported, imported->types.items[imported->chosen].name));
    if (!parse_measure(name, &query->measure, NULL)) {
        error_set(error, "cannot merge a trace with a profile of '%s', which traces do not measure",
                  name);
        return NULL;
    }
    query->uses_go_names = !g_str_equal(name, measure_info(query->measure)->name);
    g_autoptr(Profile) profile = combine(sources, query, &settings->comparison, error);
    return profile && profile_choose(profile, name, error) ? g_steal_pointer(&profile) : NULL;
}

static Profile *any_imported(const Sources *sources)
{
    return sources->result          ? sources->result
           : sources->main.imported ? sources->main.imported
                                    : sources->base.imported;
}

static bool check_comparison(Sources *sources, const Comparison *comparison, GError **error)
{
    const SourceGroup *base = base_of(sources, comparison);
    if (comparison->normalizes && !base && !comparison->ignores_bases)
        return error_set_usage(error, "--normalize needs --base or --diff-base, or --base-from");
    if (has_base_range(comparison) && !base->trace_count)
        return error_set_usage(error, "--base-from and --base-to select within a trace, and %s",
                               base == &sources->main ? "no source is one" : "the base is not one");
    if (comparison->to_ns != COMPARISON_NOT_GIVEN && comparison->from_ns > comparison->to_ns)
        return error_set_usage(error, "--base-from is later than --base-to");
    return true;
}

static Profile *profile_without_trace(Sources *sources, const Settings *settings, bool is_last,
                                      GError **error)
{
    const Filter *filter = &settings->filter;
    if (filter->from_ns || filter->to_ns != FILTER_ALL.to_ns || filter->pid || filter->thread ||
        filter->zone || filter->pool) {
        error_set_usage(error,
                        "--from, --to, --pid, --thread, --zone and --pool select within a trace, "
                        "and no source is one; --tagfocus selects by a profile's labels");
        return NULL;
    }
    const Comparison *wanted = &settings->comparison, *made = &sources->result_comparison;
    if (sources->base.sources.count &&
        (wanted->ignores_bases != made->ignores_bases || wanted->normalizes != made->normalizes))
        g_clear_pointer(&sources->result, profile_free);
    if (!sources->result) {
        sources->result = combine(sources, &(SourceQuery){.is_last = is_last}, wanted, error);
        sources->result_comparison = *wanted;
    }
    if (!sources->result || !profile_choose(sources->result, settings->sample_index, error))
        return NULL;
    return is_last ? g_steal_pointer(&sources->result) : profile_copy(sources->result);
}

Profile *sources_profile(Sources *sources, const Settings *settings, bool is_last, GError **error)
{
    if (!check_comparison(sources, &settings->comparison, error))
        return NULL;
    G_GNUC_UNUSED g_autoptr(ProgressLine) progress = progress_line_start();
    if (!has_trace(sources))
        return profile_without_trace(sources, settings, is_last, error);

    const char *sample_index = settings->sample_index;
    /* Labels decide which samples of several sources cancel. */
    Filter filter = settings->filter;
    filter.drops_labels &= sources->main.sources.count == 1 && !sources->base.sources.count;
    SourceQuery query = {.filter = &filter, .is_last = is_last};
    if (settings->filter.pool && !(sample_index && *sample_index))
        sample_index = measure_info(MEASURE_INUSE_SPACE)->name;
    Profile *imported =
        settings->comparison.ignores_bases ? sources->main.imported : any_imported(sources);
    if (imported)
        return combine_with_profile(sources, imported, settings, sample_index, &query, error);
    if (!choose_measure(sample_index, &query.measure, error))
        return NULL;
    Profile *profile = combine(sources, &query, &settings->comparison, error);
    if (profile)
        profile->chosen = query.measure - measure_info(query.measure)->family;
    return profile;
}

Recording *sources_recording(const Sources *sources)
{
    return sources_recording_until(sources, TIME_NEVER, NULL);
}

Recording *sources_recording_until(const Sources *sources, int64_t to_ns, GError **error)
{
    if (sources->main.sources.count != 1)
        return NULL;
    const Source *only = sources->main.sources.items;
    return only->series ? series_source_recording(only->series, to_ns, error) : only->recording;
}

char **sources_sample_types(const Sources *sources)
{
    const Profile *imported = any_imported(sources);
    size_t count = imported ? imported->types.count : MEASURE_COUNT;
    char **names = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = g_strdup(imported ? profile_text(imported, imported->types.items[i].name)
                                     : measure_info((Measure)i)->name);
    return names;
}

const char *sources_default_sample_type(const Sources *sources)
{
    Profile *imported = any_imported(sources);
    if (!imported || !profile_choose(imported, NULL, NULL))
        return measure_info(MEASURE_CPU)->name;
    return profile_text(imported, imported->types.items[imported->chosen].name);
}
