#include "cli/source_group.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "cli/streams.h"
#include "model/profile_merge.h"
#include "model/profile_select.h"
#include "trace/chunk.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAPPED_FROM_BYTES = 1 << 20
};

/* -1 for anything but a regular file. */
static off_t file_size(const char *name)
{
    struct stat status;
    bool is_file = !g_str_equal(name, "-") && stat(name, &status) == 0 && S_ISREG(status.st_mode);
    return is_file ? status.st_size : -1;
}

static off_t source_size(const Source *source)
{
    return source->series    ? (off_t)trace_join_size_bytes(source->series->join)
           : source->fetched ? (off_t)g_bytes_get_size(source->fetched)
                             : file_size(source->name);
}

bool source_file_has_magic(const char *name, const char *magic)
{
    int fd = file_size(name) > 0 ? open(name, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    size_t size = strlen(magic);
    g_autofree char *head = g_malloc(size);
    bool has_magic = pread(fd, head, size, 0) == (ssize_t)size && memcmp(head, magic, size) == 0;
    close(fd);
    return has_magic;
}

static bool name_failure(const Source *source, GError **error)
{
    g_prefix_error(error, "%s: ", streams_source_name(source->name));
    return false;
}

static bool read_source(Source *source, ImportTextOptions options, Import *import, GError **error)
{
    if (source->fetched)
        return import_bytes(g_steal_pointer(&source->fetched), options, import, error) ||
               name_failure(source, error);
    int fd = streams_open_source(source->name, error);
    if (fd < 0)
        return false;
    bool is_read = import_fd(fd, options, import, error);
    streams_close_source(fd, source->name);
    return is_read || name_failure(source, error);
}

/* Of the sources that are, or are not, known to be traces. A pipe's writer may be using the
 * terminal, so then nothing is shown. */
static void begin_progress(const SourceGroup *group, bool of_traces)
{
    uint64_t total = 0;
    bool has_pipe = false;
    vec_each (source, &group->sources) {
        if (source->is_trace != of_traces || source->recording)
            continue;
        off_t size = source_size(source);
        has_pipe |= size < 0;
        total += (uint64_t)MAX(size, 0);
    }
    progress_begin(has_pipe ? NULL : "reading", total);
}

/* Sums profiles one behind the reading, so that a single one is never merged. */
typedef struct {
    ProfileSum *sum; /* NULL until there is a second */
    Profile *waiting;
    const Source *waiting_source;
} Summer;

static void summer_clear(Summer *summer)
{
    g_clear_pointer(&summer->sum, profile_sum_free);
    g_clear_pointer(&summer->waiting, profile_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Summer, summer_clear)

static bool add_waiting(Summer *summer, GError **error)
{
    g_autoptr(Profile) profile = g_steal_pointer(&summer->waiting);
    if (!profile)
        return true;
    if (!summer->sum)
        summer->sum = profile_sum_new();
    if (profile_sum_add(summer->sum, profile, (ProfileTerm){0}, error))
        return true;
    g_prefix_error(error, "cannot merge %s: ", streams_source_name(summer->waiting_source->name));
    return false;
}

/* `result` is NULL if there was no profile. */
static bool finish(Summer *summer, Profile **result, GError **error)
{
    if (summer->sum && !add_waiting(summer, error))
        return false;
    *result = summer->sum ? profile_sum_finish(summer->sum) : g_steal_pointer(&summer->waiting);
    return true;
}

typedef struct {
    Summer *summer;
    Source *next;
    ImportTextOptions options;
    Import import;
    GError *errors[2];
} Overlap;

static void read_or_add(void *context, size_t job)
{
    Overlap *overlap = context;
    if (job == 0)
        read_source(overlap->next, overlap->options, &overlap->import, &overlap->errors[0]);
    else
        add_waiting(overlap->summer, &overlap->errors[1]);
}

/* Reads the next source while the one before it is added. */
static bool read_next(Summer *summer, Source *next, ImportTextOptions options, GError **error)
{
    Overlap overlap = {summer, next, .options = options};
    parallel_run(summer->waiting ? 2 : 1, read_or_add, &overlap);
    summer->waiting = overlap.import.profile;
    summer->waiting_source = next;
    next->recording = overlap.import.recording;
    next->is_trace = next->recording;
    if (overlap.errors[1])
        g_clear_error(&overlap.errors[0]);
    GError *failure = overlap.errors[1] ? overlap.errors[1] : overlap.errors[0];
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

/* The first name of each rotated recording comes to stand for all of them. */
static void join_series(SourceGroup *group)
{
    SeriesSources series = {0};
    size_t count = 0;
    vec_each (source, &group->sources) {
        size_t known = series.count;
        if (source->fetched || !series_source_gather(&series, source->name))
            group->sources.items[count++] = *source;
        else if (series.count > known)
            group->sources.items[count++] = (Source){source->name, .series = series.items[known]};
        /* One name stands for one run, unless its files have been mixed up by hand. */
        while (series.count > known + 1)
            series_source_free(series.items[--series.count]);
    }
    group->sources.count = count;
    vec_each (one, &series)
        trace_join_settle((*one)->join);
    vec_clear(&series);
}

bool source_group_read(SourceGroup *group, ImportTextOptions options, GError **error)
{
    join_series(group);
    SeriesSource *only = group->sources.count == 1 ? group->sources.items[0].series : NULL;
    if (only && !series_source_recording(only, TIME_NEVER, error))
        return false;
    /* Left to itself, glibc raises this as arrays are freed, and its heaps then grow with holes. */
    if (group->sources.count > 1)
        mallopt(M_MMAP_THRESHOLD, MAPPED_FROM_BYTES);
    vec_each (source, &group->sources)
        source->is_trace = source->series || (group->sources.count > 1 &&
                                              source_file_has_magic(source->name, TRACE_MAGIC));
    begin_progress(group, false);

    g_auto(Summer) summer = {0};
    vec_each (source, &group->sources) {
        if (!source->is_trace && !read_next(&summer, source, options, error))
            return false;
        group->trace_count += source->is_trace;
    }
    return finish(&summer, &group->imported, error);
}

static void give_go_names(Profile *profile)
{
    profile->types.items[0].name = profile_add_text(profile, "contentions");
    profile->types.items[1].name = profile_add_text(profile, "delay");
    profile->period_type = profile->types.items[0];
}

static Profile *select_from_file(Source *source, const SourceQuery *query, GError **error)
{
    g_autoptr(Selection) selection = selection_new(source->recording, query->filter, error);
    return selection ? profile_select(selection, query->measure, error) : NULL;
}

static Profile *select_trace(const SourceGroup *group, Source *source, const SourceQuery *query,
                             GError **error)
{
    if (!source->series && !source->recording &&
        !(source->recording = streams_read(source->name, error)))
        return NULL;
    Profile *profile =
        source->series ? series_source_profile(source->series, query->filter, query->measure, error)
                       : select_from_file(source, query, error);
    if (query->is_last && group->sources.count > 1) {
        g_clear_pointer(&source->recording, recording_free);
        if (source->series)
            series_source_release(source->series);
    }
    progress_advance((uint64_t)MAX(source_size(source), 0));

    if (!profile && group->sources.count > 1)
        name_failure(source, error);
    if (profile && query->uses_go_names && measure_info(query->measure)->family == MEASURE_WAITS)
        give_go_names(profile);
    return profile;
}

Profile *source_group_profile(SourceGroup *group, const SourceQuery *query, GError **error)
{
    g_auto(Summer) summer = {.waiting_source = group->sources.items};
    if (group->imported)
        summer.waiting =
            query->is_last ? g_steal_pointer(&group->imported) : profile_copy(group->imported);
    begin_progress(group, true);
    vec_each (source, &group->sources) {
        if (!source->is_trace)
            continue;
        if (!add_waiting(&summer, error))
            return NULL;
        summer.waiting = select_trace(group, source, query, error);
        summer.waiting_source = source;
        if (!summer.waiting)
            return NULL;
    }
    Profile *profile;
    return finish(&summer, &profile, error) ? profile : NULL;
}

void source_group_clear(SourceGroup *group)
{
    vec_each (source, &group->sources) {
        g_clear_pointer(&source->fetched, g_bytes_unref);
        g_clear_pointer(&source->series, series_source_free);
        g_clear_pointer(&source->recording, recording_free);
    }
    vec_clear(&group->sources);
    g_clear_pointer(&group->imported, profile_free);
}
