/* What a stack report is made from: traces and profiles, from files, standard input and URLs. */
#pragma once

#include "cli/options.h"
#include "server/fetch.h"

typedef struct Sources Sources;

/* `names` ends in NULL, and may begin with the program's binary. Both arguments must outlive the
 * result. */
Sources *sources_open(char *const *names, const SourceOptions *options, GError **error);

FetchOptions sources_fetch_options(const SourceOptions *options);

/* Those of such names that are sources. A report that needs a trace takes only these. */
char *const *sources_skip_binary(char *const *names);

/* Takes over a recording, which may go on growing between reports. Borrows the rest. */
Sources *sources_of_recording(const char *name, Recording *recording, const SourceOptions *options);

void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)

/* A profile of the caller's own: all sources merged, less their base, with names, without the
 * frames that they ask to drop, and with the type that `sample_index` chooses. Of the settings,
 * only that, the filter and the comparison count. With `is_last` there will be no further call, so
 * nothing has to be copied. */
Profile *sources_profile(Sources *sources, const Settings *settings, bool is_last, GError **error);

/* If the only source but the base is a trace, that; or NULL. */
Recording *sources_recording(const Sources *sources);

/* The same, but of a series with gaps the stretch in which a range ends. It sets `error` only if
 * that cannot be read. */
Recording *sources_recording_until(const Sources *sources, int64_t to_ns, GError **error);

/* What `sample_index` can name, for g_strfreev(). */
char **sources_sample_types(const Sources *sources);

/* What an empty one chooses. */
const char *sources_default_sample_type(const Sources *sources);
