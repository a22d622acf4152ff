#include "record/own_files.h"

#include "base/error.h"

#include <errno.h>
#include <unistd.h>

char *own_files_find(const char *what, const char *as_built, const char *as_installed,
                     GError **error)
{
    /* The kernel has resolved any symbolic links that led here. */
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(self);
    g_autofree char *prefix = g_path_get_dirname(folder);
    g_autofree char *built = g_build_filename(folder, as_built, NULL);
    g_autofree char *installed = g_build_filename(prefix, as_installed, NULL);

    const char *path = access(built, F_OK) == 0 ? built : installed;
    if (access(path, R_OK) == 0)
        return g_strdup(path);
    if (errno == ENOENT)
        error_set(error, "cannot read %s: it is neither %s nor %s", what, built, installed);
    else
        error_set_errno(error, "cannot read %s, %s", what, path);
    return NULL;
}
