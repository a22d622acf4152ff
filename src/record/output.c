#include "record/output.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The path may be a link, as /dev/stdout is, and it is the file behind it that we replace. */
static bool set_aside(Output *output, char **path, GError **error)
{
    if (g_file_test(*path, G_FILE_TEST_IS_SYMLINK)) {
        char *target = realpath(*path, NULL);
        if (!target)
            return error_set_errno(error, "cannot write the trace to %s", *path);
        g_free(*path);
        *path = target;
    }
    g_autofree char *old_path = g_strconcat(*path, ".old", NULL);
    if (access(*path, W_OK) != 0)
        return error_set_errno(error, "cannot write the trace to %s", *path);
    if (rename(*path, old_path) != 0)
        return error_set_errno(error, "cannot keep the earlier trace as %s", old_path);
    output->old_path = g_steal_pointer(&old_path);
    return true;
}

bool output_open(Output *output, const char *given_path, GError **error)
{
    *output = (Output){.fd = -1};
    g_autofree char *path = g_strdup(given_path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && !set_aside(output, &path, error))
        return false;

    output->is_new = !exists || S_ISREG(status.st_mode);
    output->fd =
        open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY | (output->is_new ? O_CREAT | O_EXCL : 0), 0600);
    output->path = g_steal_pointer(&path);
    return output->fd >= 0 || error_set_errno(error, "cannot write the trace to %s", given_path);
}

int output_open_reader(const Output *output, GError **error)
{
    if (!output->is_new) {
        error_set(error, "the trace goes to a pipe or a device, and cannot be read back");
        return -1;
    }
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", output->fd); /* it may have moved */
    int fd = open(link, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot read the trace back");
    return fd;
}

void output_undo(Output *output)
{
    if (output->old_path)
        rename(output->old_path, output->path);
    else if (output->path && output->is_new && output->fd >= 0)
        unlink(output->path);
}

void output_close(Output *output)
{
    if (output->path && output->fd >= 0)
        close(output->fd);
    g_free(output->path);
    g_free(output->old_path);
    *output = (Output){0};
}
