#include "symbols/source_path.h"

#include <limits.h>
#include <string.h>

/* Bazel and others compile under this name, so that the output is the same everywhere. */
#define NEUTRAL_ROOT "/proc/self/cwd"

/* Without "." and "..". A relative path is taken from the root. */
static char *plain(const char *path)
{
    return g_canonicalize_filename(path, "/");
}

static GPtrArray *split(const char *list, const char *relative_to)
{
    GPtrArray *paths = g_ptr_array_new();
    g_auto(GStrv) items = g_strsplit(list ?: "", ":", -1);
    for (char **item = items; *item; item++) {
        if (**item)
            g_ptr_array_add(paths, g_canonicalize_filename(*item, relative_to));
    }
    return paths;
}

static char **finish(GPtrArray *paths)
{
    g_ptr_array_add(paths, NULL);
    return (char **)g_ptr_array_free(paths, FALSE);
}

SourcePath source_path_new(const char *directories, const char *prefixes)
{
    GPtrArray *places = split(directories, NULL);
    bool is_default = places->len == 0;
    if (is_default) {
        char *directory = g_get_current_dir();
        for (; !g_str_equal(directory, "/"); directory = g_path_get_dirname(directory))
            g_ptr_array_add(places, directory);
        g_ptr_array_add(places, directory);
    }
    GPtrArray *trimmed = split(prefixes, "/");
    g_ptr_array_add(trimmed, g_strdup(NEUTRAL_ROOT));
    return (SourcePath){finish(places), finish(trimmed), is_default};
}

void source_path_limit(SourcePath *path, char **directories)
{
    g_strfreev(path->directories);
    path->directories = g_strdupv(directories);
}

void source_path_clear(SourcePath *path)
{
    g_clear_pointer(&path->directories, g_strfreev);
    g_clear_pointer(&path->prefixes, g_strfreev);
}

/* The rest of a plain path after the first prefix that it has, from the slash on. */
static const char *trim(const SourcePath *path, const char *file)
{
    for (char **prefix = path->prefixes; *prefix; prefix++) {
        if (g_str_has_prefix(file, *prefix) && file[strlen(*prefix)] == '/')
            return file + strlen(*prefix);
    }
    return file;
}

bool source_path_is_direct(const SourcePath *path, const char *file)
{
    g_autofree char *whole = plain(file);
    return g_path_is_absolute(file) && trim(path, whole) == whole;
}

char *source_path_search(const SourcePath *path, const char *file, bool *is_by_name)
{
    if (strlen(file) >= PATH_MAX)
        return NULL;
    g_autofree char *whole = plain(file);
    const char *longest = trim(path, whole);
    for (const char *tail = longest; tail; tail = strchr(tail + 1, '/')) {
        for (char **directory = path->directories; *directory; directory++) {
            g_autofree char *candidate = g_build_filename(*directory, tail, NULL);
            if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR)) {
                *is_by_name = tail != longest && !strchr(tail + 1, '/');
                return g_steal_pointer(&candidate);
            }
        }
    }
    return NULL;
}

char *source_path_describe(const SourcePath *path)
{
    return path->is_default ? g_strconcat(path->directories[0], " and its parents", NULL)
                            : g_strjoinv(", ", path->directories);
}
