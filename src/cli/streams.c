#include "cli/streams.h"

#include "base/error.h"
#include "cli/verbs.h"
#include "report/print.h"
#include "server/fetch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard(const char *path)
{
    return !path || g_str_equal(path, "-");
}

void streams_tell(const char *message)
{
    print_line(stderr, "sonde: %s", message);
}

void streams_tell_unless_stuck(const char *message)
{
    if (poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, 0) == 1)
        streams_tell(message);
}

void streams_tell_notes(const Notes *notes)
{
    vec_each (note, notes)
        print_line(stderr, "sonde: warning: %s", *note);
}

bool streams_is_url(const char *name)
{
    return access(name, F_OK) != 0 && fetch_is_url(name);
}

int streams_open_source(const char *path, GError **error)
{
    int fd = is_standard(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        return fd;
    if (errno == ENOENT && g_str_equal(path, DEFAULT_TRACE_PATH))
        error_set(error, "there is no %s here; `sonde record -- COMMAND` makes one", path);
    else
        error_set_errno(error, "cannot open %s", path);
    return -1;
}

void streams_close_source(int fd, const char *path)
{
    if (!is_standard(path))
        close(fd);
}

const char *streams_source_name(const char *path)
{
    return is_standard(path) ? "standard input" : fetch_shown_name(path);
}

Recording *streams_read(const char *path, GError **error)
{
    int fd = streams_open_source(path, error);
    if (fd < 0)
        return NULL;
    Recording *recording = recording_read(fd, error);
    if (!recording)
        g_prefix_error(error, "%s: ", streams_source_name(path));
    streams_close_source(fd, path);
    return recording;
}

static bool is_same_file(const char *output, const char *source)
{
    struct stat a, b;
    return (is_standard(output) ? fstat(STDOUT_FILENO, &a) : stat(output, &a)) == 0 &&
           (is_standard(source) ? fstat(STDIN_FILENO, &b) : stat(source, &b)) == 0 &&
           S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool streams_check_output(const char *path, const char *source, GError **error)
{
    return !is_same_file(path, source) ||
           error_set(error, "the output would overwrite the file that it is made from");
}

FILE *streams_open_output(const char *path, const char *source, GError **error)
{
    if (source && !streams_check_output(path, source, error))
        return NULL;
    FILE *out = is_standard(path) ? stdout : fopen(path, "we");
    if (!out)
        error_set_errno(error, "cannot write %s", path);
    return out;
}

bool streams_close_output(FILE *out, const char *path, GError **error)
{
    bool has_failed = ferror(out);
    has_failed |= (out == stdout ? fflush(out) : fclose(out)) != 0;
    return !has_failed ||
           error_set_errno(error, "cannot write %s", is_standard(path) ? "the output" : path);
}
