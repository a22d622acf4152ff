#include "cli/series_source.h"

#include "base/error.h"
#include "base/units.h"
#include "model/profile_merge.h"
#include "model/profile_select.h"
#include "report/print.h"
#include "server/fetch.h"
#include "trace/series.h"

#include <errno.h>
#include <unistd.h>

static GPtrArray *files_of_latest_run(const char *output_path)
{
    static const char *const KINDS[] = {SERIES_ROTATED, SERIES_LAST};
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    int64_t latest = INT64_MIN;
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        g_autofree char *stem = series_stem(output_path, KINDS[i]);
        SeriesFiles files = series_list(stem);
        vec_each (file, &files) {
            if (file->run < latest || file->is_draft)
                continue;
            if (file->run > latest)
                g_ptr_array_set_size(paths, 0);
            latest = file->run;
            g_ptr_array_add(paths, series_path(stem, *file));
        }
        vec_clear(&files);
    }
    return paths;
}

static GPtrArray *files_named(const char *name)
{
    if (g_str_equal(name, "-"))
        return g_ptr_array_new();
    if (access(name, F_OK) != 0 && errno == ENOENT)
        return files_of_latest_run(name);
    GPtrArray *paths = g_ptr_array_new();
    g_ptr_array_add(paths, (char *)name);
    return paths;
}

bool series_source_is_named(const char *name)
{
    g_autoptr(GPtrArray) paths = files_named(name);
    return paths->len && trace_join_identify(paths->pdata[paths->len - 1], &(uint64_t){0});
}

static bool gather_file(SeriesSources *sources, const char *path)
{
    uint64_t id;
    if (!trace_join_identify(path, &id))
        return false;
    vec_each (known, sources) {
        if ((*known)->id == id)
            return trace_join_add((*known)->join, path);
    }
    g_autoptr(TraceJoin) join = trace_join_new();
    if (!trace_join_add(join, path))
        return false;
    SeriesSource source = {id, .join = g_steal_pointer(&join)};
    vec_push(sources, g_memdup2(&source, sizeof source));
    return true;
}

bool series_source_gather(SeriesSources *sources, const char *name)
{
    g_autoptr(GPtrArray) paths = files_named(name);
    bool has_any = false;
    for (guint i = 0; i < paths->len; i++)
        has_any |= gather_file(sources, paths->pdata[i]);
    return has_any;
}

bool series_source_check_names(char *const *names, const char *verb, GError **error)
{
    if (!names[1])
        return true;
    uint64_t first_id = 0;
    for (char *const *name = names; *name; name++) {
        uint64_t id;
        if (!trace_join_identify(*name, &id))
            return error_set_usage(
                error,
                "'%s' is one argument too many for %s, which takes several only if they are "
                "the files of one rotated recording",
                fetch_shown_name(name == names ? names[1] : *name), verb);
        if (first_id && id != first_id)
            return error_set_usage(error,
                                   "%s needs one recording, and %s is of another run than %s: give "
                                   "the files of one, or the -o of `record` for the latest",
                                   verb, *name, names[0]);
        first_id = id;
    }
    return true;
}

SeriesSource *series_source_open(char *const *names, const char *verb, GError **error)
{
    if (!series_source_check_names(names, verb, error))
        return NULL;
    SeriesSources sources = {0};
    for (char *const *name = names; *name; name++)
        series_source_gather(&sources, *name);
    SeriesSource *latest = sources.count ? sources.items[--sources.count] : NULL;
    vec_each (other, &sources)
        series_source_free(*other);
    vec_clear(&sources);
    if (latest)
        trace_join_settle(latest->join);
    else
        error_set(error, "%s is gone", names[0]);
    return latest;
}

void series_source_release(SeriesSource *source)
{
    vec_each (recording, &source->recordings)
        g_clear_pointer(recording, recording_free);
}

void series_source_free(SeriesSource *source)
{
    series_source_release(source);
    vec_clear(&source->recordings);
    trace_join_free(source->join);
    g_free(source);
}

void series_source_add_notes(const SeriesSource *source, Notes *notes)
{
    size_t repeat_count = trace_join_repeat_count(source->join);
    if (repeat_count)
        notes_add(notes, "%s repeated what another holds, which is counted once",
                  print_plural((int64_t)repeat_count, "file").text);
    size_t gap_count = trace_join_stretch_count(source->join) - 1;
    if (gap_count)
        notes_add(notes,
                  "files are missing, which leaves %s, the last up to %s: reports on stacks add up "
                  "what there is, but levels and other reports are of the stretch in which the "
                  "range ends",
                  print_plural((int64_t)gap_count, "gap").text,
                  units_time(trace_join_stretch_start_ns(source->join, gap_count)).text);
}

static Recording *read_stretch(SeriesSource *source, size_t stretch, GError **error)
{
    vec_extend_to(&source->recordings, stretch + 1);
    if (source->recordings.items[stretch])
        return source->recordings.items[stretch];
    g_autoptr(Recording) recording = recording_new();
    if (!trace_join_read(source->join, stretch, recording_add, recording, &recording->extent,
                         error))
        return NULL;

    Notes notes = {0};
    series_source_add_notes(source, &notes);
    vec_each (note, &notes)
        recording_add(
            recording,
            &(TraceRecord){TRACE_WARNING, .warning = {recording->start_ns, SUBJECT_ALL, *note}},
            NULL);
    notes_clear(&notes);
    return source->recordings.items[stretch] = g_steal_pointer(&recording);
}

static size_t stretch_before(const SeriesSource *source, int64_t time_ns)
{
    size_t stretch = trace_join_stretch_count(source->join) - 1;
    while (stretch && trace_join_stretch_start_ns(source->join, stretch) >= time_ns)
        stretch--;
    return stretch;
}

Recording *series_source_recording(SeriesSource *source, int64_t to_ns, GError **error)
{
    return read_stretch(source, stretch_before(source, to_ns), error);
}

static Profile *select_from(Recording *recording, const Filter *filter, Measure measure,
                            GError **error)
{
    g_autoptr(Selection) selection = selection_new(recording, filter, error);
    return selection ? profile_select(selection, measure, error) : NULL;
}

static bool is_level(Measure measure)
{
    return measure >= MEASURE_INUSE_OBJECTS && measure <= MEASURE_RESIDENT_SPACE;
}

static void clear_levels(Profile *profile, Measure family)
{
    for (size_t i = 0; i < profile->values.count; i++) {
        if (is_level(family + (Measure)(i % profile->types.count)))
            profile->values.items[i] = (Estimate){0};
    }
}

/* The stretches are read as traces that begin late, but what is before this one is in the sum. */
static void drop_late_start_note(Notes *notes)
{
    size_t count = 0;
    vec_each (note, notes) {
        if (g_str_has_prefix(*note, NOTE_LATE_START))
            g_free(*note);
        else
            notes->items[count++] = *note;
    }
    notes->count = count;
}

Profile *series_source_profile(SeriesSource *source, const Filter *filter, Measure measure,
                               GError **error)
{
    Measure family = measure_info(measure)->family;
    size_t last = stretch_before(source, filter->to_ns);
    size_t first = is_level(family) ? last : MIN(stretch_before(source, filter->from_ns), last);
    g_autoptr(ProfileSum) sum = NULL;
    for (size_t stretch = first; stretch <= last; stretch++) {
        Recording *recording = read_stretch(source, stretch, error);
        if (!recording)
            return NULL;
        if (stretch < last && recording->end_ns <= filter->from_ns)
            continue;
        /* A process, a zone or a pool need not be in every stretch. */
        bool is_only = stretch == last && !sum;
        g_autoptr(Profile) profile =
            select_from(recording, filter, measure, is_only ? error : NULL);
        if (is_only)
            return g_steal_pointer(&profile);
        if (!profile)
            continue;
        if (stretch < last)
            clear_levels(profile, family);
        if (sum)
            drop_late_start_note(&profile->notes);
        else
            sum = profile_sum_new();
        if (!profile_sum_add(sum, profile, (ProfileTerm){0}, error))
            return NULL;
    }
    return profile_sum_finish(sum);
}
