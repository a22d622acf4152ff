#include "trace/series.h"

#include <time.h>

#define SUFFIX ".sonde"
#define RUN_FORMAT "%Y%m%dT%H%M%SZ"

typedef struct {
    char text[32];
} RunText;

static RunText format_run(int64_t run)
{
    RunText name = {""};
    struct tm fields;
    if (gmtime_r(&(time_t){run}, &fields))
        strftime(name.text, sizeof name.text, RUN_FORMAT, &fields);
    return name;
}

char *series_stem(const char *path, const char *kind)
{
    size_t length = strlen(path) - (g_str_has_suffix(path, SUFFIX) ? strlen(SUFFIX) : 0);
    return g_strdup_printf("%.*s%s", (int)length, path, kind);
}

char *series_path(const char *stem, SeriesFile file)
{
    return g_strdup_printf("%s.%s.%06u" SUFFIX "%s", stem, format_run(file.run).text, file.number,
                           file.is_draft ? SERIES_DRAFT_SUFFIX : "");
}

char *series_glob(const char *stem, int64_t run)
{
    return g_strdup_printf("%s.%s.*" SUFFIX, stem, format_run(run).text);
}

/* The parsers are lenient, so a name counts only if we would have written it so. */
static bool parse_name(const char *name, const char *stem, SeriesFile *file)
{
    struct tm fields = {0};
    const char *rest = g_str_has_prefix(name, stem)
                           ? strptime(name + strlen(stem), "." RUN_FORMAT ".", &fields)
                           : NULL;
    if (!rest)
        return false;
    *file = (SeriesFile){timegm(&fields), (uint32_t)strtoul(rest, NULL, 10),
                         g_str_has_suffix(name, SERIES_DRAFT_SUFFIX)};
    g_autofree char *proper = series_path(stem, *file);
    return g_str_equal(name, proper);
}

static int by_age(const void *left, const void *right)
{
    const SeriesFile *a = left, *b = right;
    return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->number, b->number);
}

SeriesFiles series_list(const char *stem)
{
    const char *slash = strrchr(stem, '/');
    g_autofree char *folder = slash ? g_strndup(stem, (size_t)(slash - stem) + 1) : g_strdup(".");
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    SeriesFiles files = {0};
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        SeriesFile file;
        if (parse_name(name, slash ? slash + 1 : stem, &file))
            vec_push(&files, file);
    }
    vec_sort(&files, by_age);
    return files;
}
