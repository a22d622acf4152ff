#include "live/feed_files.h"

#include "base/vec.h"
#include "trace/chunk.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Even of files that are kept on disk, a feed offers only the latest. */
enum {
    OFFERED_FILES = 64,
    OFFERED_BYTES = 64 << 20,
    MOST_FILES = 256,
    MOST_BYTES = 256 << 20,
    GRACE_US = 10 * G_USEC_PER_SEC,
};

void feed_files_add(FeedFiles *files, int fd, uint64_t start)
{
    int64_t now_us = g_get_monotonic_time();
    if (files->wanted_us.count)
        *vec_last(&files->wanted_us) = now_us;
    vec_push(&files->parts, (TracePart){fd, start, sizeof(FileHeader)});
    vec_push(&files->wanted_us, now_us);
}

static void drop_first(FeedFiles *files)
{
    trace_parts_drop_first(&files->parts);
    vec_drop_first(&files->wanted_us, 1);
}

static int open_file(const FeedFiles *files, SeriesFile file)
{
    g_autofree char *path = series_path(files->stem, file);
    return open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

/* Opens the first that there is from *next on. */
static int open_later(const FeedFiles *files, SeriesFile *next)
{
    int fd = -1;
    SeriesFiles listed = series_list(files->stem);
    vec_each (file, &listed) {
        if (file->run == next->run && file->number >= next->number && !file->is_draft &&
            (fd = open_file(files, *file)) >= 0) {
            *next = *file;
            break;
        }
    }
    vec_clear(&listed);
    return fd;
}

bool feed_files_open_next(FeedFiles *files, uint64_t end, bool has_epilogue)
{
    SeriesFile next = {files->newest.run, files->newest.number + 1, false};
    int fd = open_file(files, next);
    if (fd < 0 && (fd = open_later(files, &next)) < 0)
        return false;
    bool follows = has_epilogue && next.number == files->newest.number + 1;
    while (!follows && files->parts.count)
        drop_first(files);
    feed_files_add(files, fd, follows ? end : end + 1);
    files->newest = next;
    return true;
}

void feed_files_touch(FeedFiles *files, uint64_t offset)
{
    size_t next = vec_partition_point(&files->parts, part, part->start <= offset);
    if (next)
        files->wanted_us.items[next - 1] = g_get_monotonic_time();
}

static bool first_can_go(const FeedFiles *files, uint64_t end)
{
    const TracePart *first = files->parts.items;
    size_t count = files->parts.count;
    uint64_t later_bytes = end - first[1].start;
    if (count > MOST_FILES || later_bytes > MOST_BYTES)
        return true;
    struct stat status;
    return g_get_monotonic_time() - files->wanted_us.items[0] > GRACE_US &&
           (count > OFFERED_FILES || later_bytes > OFFERED_BYTES ||
            (fstat(first->fd, &status) == 0 && !status.st_nlink));
}

void feed_files_trim(FeedFiles *files, uint64_t end)
{
    while (files->parts.count > 1 && first_can_go(files, end))
        drop_first(files);
}

void feed_files_clear(FeedFiles *files)
{
    trace_parts_clear(&files->parts);
    vec_clear(&files->wanted_us);
    g_free(files->stem);
}
