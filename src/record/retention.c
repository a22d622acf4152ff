#include "record/retention.h"

#include "trace/chunk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* -1 for what is not a regular file of ours. */
static int open_own(const char *path)
{
    struct stat status;
    bool is_own =
        lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid();
    return is_own ? open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
}

typedef enum {
    FOREIGN,
    FINISHED,
    IN_USE, /* its recorder holds a lock on it */
} Standing;

static Standing examine(const char *stem, SeriesFile file)
{
    g_autofree char *path = series_path(stem, file);
    int fd = open_own(path);
    if (fd < 0)
        return FOREIGN;
    FileHeader header;
    ssize_t size = read(fd, &header, sizeof header);
    bool is_trace =
        size == sizeof header && !memcmp(header.magic, TRACE_MAGIC, sizeof header.magic);
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return is_locked ? IN_USE : is_trace || (size == 0 && file.is_draft) ? FINISHED : FOREIGN;
}

void retention_delete(const char *stem, SeriesFile file)
{
    g_autofree char *path = series_path(stem, file);
    if (examine(stem, file) != FOREIGN)
        unlink(path);
}

typedef struct {
    const char *stem;
    uint32_t count;
    bool has_long_run;
    uint32_t other_runs;
} Pruning;

static void prune_run(Pruning *pruning, const SeriesFile *files, size_t file_count)
{
    uint32_t last_number = 0;
    for (size_t i = 0; i < file_count; i++) {
        Standing standing = examine(pruning->stem, files[i]);
        if (standing == IN_USE)
            return;
        if (standing == FINISHED && !files[i].is_draft)
            last_number = files[i].number;
    }
    uint32_t kept_count = 0;
    if (last_number > 1 && !pruning->has_long_run) {
        pruning->has_long_run = true;
        kept_count = pruning->count;
    } else if (last_number) {
        kept_count = pruning->other_runs++ < pruning->count;
    }
    for (size_t i = 0; i < file_count; i++) {
        if (files[i].is_draft || (uint64_t)files[i].number + kept_count <= last_number)
            retention_delete(pruning->stem, files[i]);
    }
}

void retention_prune(const char *stem, int64_t run, uint32_t count)
{
    Pruning pruning = {stem, .count = count};
    SeriesFiles files = series_list(stem);
    for (size_t end = files.count, first = end; end > 0; end = first) {
        while (first > 0 && files.items[first - 1].run == files.items[end - 1].run)
            first--;
        if (files.items[first].run != run)
            prune_run(&pruning, files.items + first, end - first);
    }
    vec_clear(&files);
}
