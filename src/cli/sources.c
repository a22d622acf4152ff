#include "cli/sources.h"

#include "base/error.h"
#include "cli/streams.h"
#include "formats/import.h"
#include "model/profile_prune.h"
#include "model/profile_select.h"

struct Sources {
    Import import;
};

Sources *sources_open(char *const *names, G_GNUC_UNUSED const SourceOptions *options,
                      GError **error)
{
    if (names[1]) {
        error_set_usage(error, "'%s' is one source too many", names[1]);
        return NULL;
    }
    int fd = streams_open_source(names[0], error);
    if (fd < 0)
        return NULL;
    g_autoptr(Sources) sources = g_new0(Sources, 1);
    bool is_read = import_fd(fd, (ImportTextOptions){0}, &sources->import, error);
    streams_close_source(fd, names[0]);
    g_prefix_error(error, "%s: ", streams_source_name(names[0]));
    return is_read ? g_steal_pointer(&sources) : NULL;
}

void sources_free(Sources *sources)
{
    import_clear(&sources->import);
    g_free(sources);
}

Profile *sources_profile(Sources *sources, const char *sample_index, const Filter *filter,
                         G_GNUC_UNUSED bool is_last, GError **error)
{
    Profile *profile = g_steal_pointer(&sources->import.profile);
    if (profile) {
        for (size_t i = 0; sample_index && i < profile->types.count; i++) {
            if (g_str_equal(sample_index, profile_text(profile, profile->types.items[i].name)) ||
                sample_index[0] == '0' + (int)i)
                profile->chosen = i;
        }
        profile_prune(profile);
        return profile;
    }
    Measure measure = MEASURE_CPU;
    if (sample_index && !measure_parse(sample_index, &measure, error))
        return NULL;
    g_autoptr(Selection) selection = selection_new(sources->import.recording, filter, error);
    return selection ? profile_select(selection, measure, error) : NULL;
}

Recording *sources_recording(const Sources *sources)
{
    return sources->import.recording;
}

char **sources_sample_types(G_GNUC_UNUSED const Sources *sources)
{
    char **names = g_new0(char *, MEASURE_COUNT + 1);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        names[measure] = g_strdup(measure_info(measure)->name);
    return names;
}
