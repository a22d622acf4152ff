#include "reports.h"

#include "cli/web_query.h"
#include "formats/import.h"
#include "formats/pprof.h"

#include <xxhash.h>

/* They are spelled as the web page asks for them. */
static const char *const OF_ANY_SOURCE[] = {
    "top",
    "top?json=false&granularity=addresses&sample_index=0",
    "top?json=false&mean=true",
    "tree?json=false&granularity=lines",
    "peek?pattern=.&hide-external=true",
    "entries?pattern=.&calls=true",
    "traces?json=false&noinlines=true",
    "tags?json=false",
    "raw?json=false",
    "folded?tagroot=thread,bytes",
    "flame?json=false",
    "flame?inverted=true",
    "dot?call-tree=true",
    "graph?focus=a&hide=b",
    "callgrind",
    "calltree",
    "table",
};

static const char *const OF_TRACES[] = {
    "summary?json=false",
    "summary?from=2ms&to=20ms",
    "info?json=false",
    "leaks?json=false",
    "leaks?pool=pool",
    "allocs?json=false",
    "allocs?zone=zone",
    "waits?json=false",
    "memory?json=false",
    "memory",
    "gc?json=false",
    "gc?from=2ms",
    "zones?json=false",
    "zones?from=2ms&to=20ms",
    "messages?json=false",
    "chrome",
    "timeline?width=16",
    "top?sample_index=wall&zone=zone",
    "top?sample_index=wait&base-to=9ms&from=9ms",
    "tree?sample_index=inuse_space",
    "tags?sample_index=alloc_space",
    "top?sample_index=peak_space",
    "top?sample_index=resident_space",
    "top?sample_index=gc_alloc_space",
    "flame?sample_index=zone_time",
};

static void check_export_reads_back(Sources *sources, const Settings *settings)
{
    g_autoptr(Profile) profile = sources_profile(sources, settings, false, NULL);
    if (!profile)
        return;
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    pprof_write(profile, out);
    fclose(out);

    g_auto(Import) again = {0};
    GError *error = NULL;
    import_bytes(g_bytes_new_take(bytes, size), (ImportTextOptions){0}, &again, &error);
    g_assert_no_error(error);
}

static void report(const WebSource *source, Sources *sources, size_t number)
{
    if (number-- == 0) {
        check_export_reads_back(sources, &source->invocation->settings);
        return;
    }
    const char *query = number < G_N_ELEMENTS(OF_ANY_SOURCE)
                            ? OF_ANY_SOURCE[number]
                            : OF_TRACES[number - G_N_ELEMENTS(OF_ANY_SOURCE)];
    g_auto(WebAnswer) answer = {0};
    g_autoptr(GError) error = NULL;
    bool is_made = web_query_run_text(source, sources, query, &answer, &error);
    g_assert_true(is_made == !error);
    if (error && fuzz_wants_every_report)
        fprintf(stderr, "%s: %s\n", query, error->message);
}

bool fuzz_picks(Cursor input, unsigned one_in)
{
    return fuzz_wants_every_report || XXH32(input.at, cursor_left(&input), one_in) % one_in == 0;
}

void fuzz_reports(Cursor input, Recording *recording)
{
    char *names[] = {recording ? "trace" : (char *)fuzz_file(input), NULL};
    Invocation invocation = {.settings = options_defaults()};
    const SourceOptions *options = &invocation.settings.source;
    g_autoptr(Sources) sources = recording ? sources_of_recording(names[0], recording, options)
                                           : sources_open(names, options, NULL);
    if (!sources)
        return;

    WebSource source = {.invocation = &invocation, .names = names};
    size_t count = 1 + G_N_ELEMENTS(OF_ANY_SOURCE) + (recording ? G_N_ELEMENTS(OF_TRACES) : 0);
    size_t picked = XXH32(input.at, cursor_left(&input), 0) % count;
    for (size_t i = 0; i < count; i++) {
        if (i == picked || fuzz_wants_every_report)
            report(&source, sources, i);
    }
}
