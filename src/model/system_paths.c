#include "model/system_paths.h"

#include <glib.h>

#define LIBRARY_FOLDER "^(/usr)?/lib(32|64|x32|exec)?/"

// clang-format off
static const char IMAGES[] =
    "^\\[(vdso|kernel)\\]$"
    "|" LIBRARY_FOLDER ".*\\.so(\\.[0-9][^/]*)?( \\(deleted\\))?$"
    "|/ld-(linux|musl|[0-9])[^/]*\\.so[^/]*$"
    "|/libsonde-agent\\.so[^/]*$";

static const char SOURCES[] =
    "^/usr/include/"
    "|" LIBRARY_FOLDER "(.*/)?include(-fixed)?/"
    "|/lib(64)?/(gcc|clang)/.*/include(-fixed)?/"
    "|/include/c\\+\\+/"
    "|^/rustc/|^/rust/deps/|^/usr/src/rustc-|/lib/rustlib/src/";
// clang-format on

/* Compilers reach their headers through paths such as /usr/bin/../lib/gcc/…/../../include. */
static bool matches(const char *pattern, GRegex **compiled, const char *path)
{
    if (g_once_init_enter(compiled))
        g_once_init_leave(compiled, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    g_autofree char *plain = path[0] == '/' ? g_canonicalize_filename(path, "/") : g_strdup(path);
    return g_regex_match(*compiled, plain, 0, NULL);
}

bool system_paths_has_image(const char *path)
{
    static GRegex *compiled;
    return matches(IMAGES, &compiled, path);
}

bool system_paths_has_source(const char *path)
{
    static GRegex *compiled;
    return matches(SOURCES, &compiled, path);
}
