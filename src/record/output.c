#include "record/output.h"

#include "base/error.h"
#include "base/vec.h"
#include "trace/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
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

static char *path_of_last(const Output *output, bool is_draft)
{
    return series_path(output->stem,
                       (SeriesFile){output->run, vec_last(&output->files)->number, is_draft});
}

/* The lock tells the next recorder that this run is not over. */
static bool create(Output *output, OutputFile file, GError **error)
{
    g_autofree char *path =
        series_path(output->stem, (SeriesFile){output->run, file.number, file.is_draft});
    if (file.is_draft)
        unlink(path); /* an earlier try may have left it */
    file.fd = open(path, O_WRONLY | O_CLOEXEC | O_CREAT | O_EXCL, 0600);
    if (file.fd < 0)
        return error_set_errno(error, "cannot create %s", path);
    flock(file.fd, LOCK_EX | LOCK_NB);
    output->fd = file.fd;
    vec_push(&output->files, file);
    return true;
}

/* A run sorts after all earlier ones, even within a second or after the clock was set back. */
static bool open_series(Output *output, const char *kind, GError **error)
{
    output->stem = series_stem(output->path, kind);
    SeriesFiles earlier = series_list(output->stem);
    output->run =
        MAX(g_get_real_time() / G_USEC_PER_SEC, earlier.count ? vec_last(&earlier)->run + 1 : 0);
    vec_clear(&earlier);
    for (;; output->run++) {
        g_autoptr(GError) failure = NULL;
        if (create(output, (OutputFile){.number = 1, .start = sizeof(FileHeader)}, &failure))
            return true;
        if (errno != EEXIST)
            return error_set(error, "%s", failure->message);
    }
}

bool output_open(Output *output, const char *given_path, const char *series_kind, GError **error)
{
    *output = (Output){.fd = -1};
    g_autofree char *path = g_strdup(given_path);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISREG(status.st_mode) && !set_aside(output, &path, error))
        return false;

    output->is_new = !exists || S_ISREG(status.st_mode);
    output->path = g_steal_pointer(&path);
    if (series_kind && !output->is_new)
        return error_set_usage(error, "--rotate and --last name files after -o, and %s is not one",
                               given_path);
    if (series_kind)
        return open_series(output, series_kind, error);

    output->fd =
        open(output->path,
             O_WRONLY | O_CLOEXEC | O_NOCTTY | (output->is_new ? O_CREAT | O_EXCL : 0), 0600);
    if (output->fd < 0)
        return error_set_errno(error, "cannot write the trace to %s", given_path);
    vec_push(&output->files, (OutputFile){output->fd, .start = sizeof(FileHeader)});
    return true;
}

bool output_begin_file(Output *output, uint32_t number, uint64_t start, int64_t start_ns,
                       GError **error)
{
    return create(output, (OutputFile){-1, number, start, start_ns, .is_draft = true}, error);
}

bool output_publish(Output *output, GError **error)
{
    g_autofree char *draft = path_of_last(output, true), *path = path_of_last(output, false);
    if (access(path, F_OK) == 0)
        return error_set(error, "%s exists already", path);
    if (rename(draft, path) != 0)
        return error_set_errno(error, "cannot create %s", path);
    vec_last(&output->files)->is_draft = false;
    if (output->files.count > OUTPUT_MAX_FILES)
        output_close_oldest(output);
    return true;
}

void output_discard(Output *output)
{
    if (!vec_last(&output->files)->is_draft)
        return;
    g_autofree char *draft = path_of_last(output, true);
    unlink(draft);
    close(output->files.items[--output->files.count].fd);
    output->fd = vec_last(&output->files)->fd;
}

void output_close_oldest(Output *output)
{
    close(output->files.items[0].fd);
    vec_drop_first(&output->files, 1);
}

void output_close_deleted(Output *output)
{
    vec_each (file, &output->files) {
        struct stat status;
        if (fstat(file->fd, &status) == 0 && !status.st_nlink) {
            close(file->fd);
            file->fd = -1;
        }
    }
    output->fd = vec_last(&output->files)->fd;
}

bool output_check_readable(const Output *output, GError **error)
{
    return output->is_new ||
           error_set(error, "the trace goes to a pipe or a device, and cannot be read back");
}

static int reopen(int written_fd, GError **error)
{
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", written_fd); /* it may have moved */
    int fd = open(link, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(error, "cannot read the trace back");
    return fd;
}

int output_open_reader(const Output *output, GError **error)
{
    return output_check_readable(output, error) ? reopen(output->fd, error) : -1;
}

bool output_open_parts(const Output *output, uint64_t start, TraceParts *parts, GError **error)
{
    if (!output_check_readable(output, error))
        return false;
    vec_each (file, &output->files) {
        if (file != vec_last(&output->files) && file[1].start <= start)
            continue;
        int fd = reopen(file->fd, error);
        if (fd < 0)
            return false;
        vec_push(parts, (TracePart){fd, file->start, sizeof(FileHeader)});
    }
    return true;
}

void output_undo(Output *output)
{
    if (output->is_new && output->files.count) {
        g_autofree char *path = output->stem ? path_of_last(output, false) : g_strdup(output->path);
        unlink(path);
    }
    if (output->old_path)
        rename(output->old_path, output->path);
}

void output_close(Output *output)
{
    vec_each (file, &output->files)
        close(file->fd);
    vec_clear(&output->files);
    g_free(output->path);
    g_free(output->old_path);
    g_free(output->stem);
    *output = (Output){0};
}
