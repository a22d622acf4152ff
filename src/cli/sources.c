#include "cli/sources.h"

#include "base/error.h"
#include "cli/streams.h"
#include "model/profile_select.h"

struct Sources {
    Recording *recording;
};

Sources *sources_open(char *const *names, G_GNUC_UNUSED const SourceOptions *options,
                      GError **error)
{
    if (names[1]) {
        error_set_usage(error, "'%s' is one source too many", names[1]);
        return NULL;
    }
    Recording *recording = streams_read(names[0], error);
    return recording ? g_memdup2(&(Sources){recording}, sizeof(Sources)) : NULL;
}

void sources_free(Sources *sources)
{
    recording_free(sources->recording);
    g_free(sources);
}

Profile *sources_profile(Sources *sources, const char *sample_index, const Filter *filter,
                         G_GNUC_UNUSED bool is_last, GError **error)
{
    Measure measure = MEASURE_CPU;
    if (sample_index && !measure_parse(sample_index, &measure, error))
        return NULL;
    g_autoptr(Selection) selection = selection_new(sources->recording, filter, error);
    return selection ? profile_select(selection, measure, error) : NULL;
}

Recording *sources_recording(const Sources *sources)
{
    return sources->recording;
}

char **sources_sample_types(G_GNUC_UNUSED const Sources *sources)
{
    char **names = g_new0(char *, MEASURE_COUNT + 1);
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        names[measure] = g_strdup(measure_info(measure)->name);
    return names;
}
