#include "trace/join.h"

#include "base/error.h"
#include "trace/chunk.h"
#include "trace/parts.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* The oldest files are the ones that a recorder may delete before we have read them. */
    MAX_HELD_FILES = 128
};

typedef struct {
    char *path;
    int fd; /* or -1 */
    bool is_repeated;
} File;

/* One file's copy of one segment. */
typedef struct {
    uint64_t index;
    size_t file;
    uint64_t start;
    uint64_t end;
    uint64_t stream_bytes; /* all but its epilogue */
    int64_t file_start_ns;
    bool is_whole; /* nothing is missing between it and the next */
} Segment;

struct TraceJoin {
    VEC(File) files;
    VEC(Segment) segments;
    VEC(size_t) stretches; /* the first segment of each */
};

typedef struct {
    TraceSegment segment;
    bool has_segment;
    uint64_t start_unix_ns;
    uint64_t size_bytes;
} Head;

static bool take_head(void *context, const TraceRecord *record, G_GNUC_UNUSED GError **error)
{
    Head *head = context;
    if (record->kind == TRACE_SEGMENT && !head->has_segment) {
        head->segment = record->segment;
        head->has_segment = true;
    } else if (record->kind == TRACE_SETTINGS) {
        head->start_unix_ns = record->settings.start_unix_ns;
    }
    return true;
}

static bool read_head(int fd, Head *head)
{
    ChunkHeader header;
    if (!chunk_read_header(fd, sizeof(FileHeader), head->size_bytes, &header) ||
        !(header.flags & CHUNK_IS_OF_SERIES))
        return false;
    size_t size = sizeof(FileHeader) + sizeof header + header.stored_bytes;
    g_autofree char *bytes = g_malloc(size);
    g_autoptr(TraceReader) reader = trace_reader_new(take_head, head);
    return pread(fd, bytes, size, 0) == (ssize_t)size &&
           trace_reader_feed(reader, bytes, size, NULL) && head->has_segment && head->start_unix_ns;
}

/* Returns -1 for anything but a file of a series. It takes nothing from a pipe. */
static int open_file(const char *path, Head *head)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return -1;
    *head = (Head){.size_bytes = (uint64_t)status.st_size};
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || read_head(fd, head))
        return fd;
    close(fd);
    return -1;
}

bool trace_join_identify(const char *path, uint64_t *recording_id)
{
    Head head;
    int fd = open_file(path, &head);
    if (fd < 0)
        return false;
    close(fd);
    *recording_id = head.start_unix_ns;
    return true;
}

TraceJoin *trace_join_new(void)
{
    return g_new0(TraceJoin, 1);
}

void trace_join_free(TraceJoin *join)
{
    vec_each (file, &join->files) {
        if (file->fd >= 0)
            close(file->fd);
        g_free(file->path);
    }
    vec_clear(&join->files);
    vec_clear(&join->segments);
    vec_clear(&join->stretches);
    g_free(join);
}

/* The last takes in whatever follows it, so that its reader finds any damage. */
static void list_segments(TraceJoin *join, int fd, const Head *head)
{
    Segment segment = {head->segment.index, join->files.count, sizeof(FileHeader),
                       .file_start_ns = head->segment.time_ns};
    ChunkHeader header;
    for (uint64_t at = segment.start; chunk_read_header(fd, at, head->size_bytes, &header);
         at += sizeof header + header.stored_bytes) {
        if (header.flags & CHUNK_OPENS_SEGMENT && at > segment.start) {
            segment.end = at;
            segment.is_whole = true;
            vec_push(&join->segments, segment);
            segment = (Segment){segment.index + 1, segment.file, at,
                                .file_start_ns = segment.file_start_ns};
        }
        segment.stream_bytes += header.flags & CHUNK_IS_EPILOGUE ? 0 : header.stored_bytes;
        segment.is_whole |= (header.flags & CHUNK_IS_CONTINUED) != 0;
    }
    segment.end = head->size_bytes;
    vec_push(&join->segments, segment);
}

bool trace_join_add(TraceJoin *join, const char *path)
{
    Head head;
    int fd = open_file(path, &head);
    if (fd < 0)
        return false;
    list_segments(join, fd, &head);
    if (join->files.count >= MAX_HELD_FILES) {
        close(fd);
        fd = -1;
    }
    vec_push(&join->files, (File){g_strdup(path), fd, false});
    return true;
}

/* The best copy of a segment comes first. */
static int compare_segments(const void *left, const void *right)
{
    const Segment *a = left, *b = right;
    int order = COMPARE(a->index, b->index);
    order = order ? order : COMPARE(b->is_whole, a->is_whole);
    order = order ? order : COMPARE(b->stream_bytes, a->stream_bytes);
    order = order ? order : COMPARE(b->end - b->start, a->end - a->start);
    return order ? order : COMPARE(a->file, b->file);
}

void trace_join_settle(TraceJoin *join)
{
    vec_sort(&join->segments, compare_segments);
    size_t count = 0;
    vec_each (segment, &join->segments) {
        const Segment *last = count ? &join->segments.items[count - 1] : NULL;
        if (last && last->index == segment->index) {
            join->files.items[segment->file].is_repeated = true;
            continue;
        }
        if (!last || last->index + 1 != segment->index || !last->is_whole)
            vec_push(&join->stretches, count);
        join->segments.items[count++] = *segment;
    }
    join->segments.count = count;
}

size_t trace_join_stretch_count(const TraceJoin *join)
{
    return join->stretches.count;
}

int64_t trace_join_stretch_start_ns(const TraceJoin *join, size_t stretch)
{
    return join->segments.items[join->stretches.items[stretch]].file_start_ns;
}

size_t trace_join_repeat_count(const TraceJoin *join)
{
    size_t count = 0;
    vec_each (file, &join->files)
        count += file->is_repeated;
    return count;
}

uint64_t trace_join_size_bytes(const TraceJoin *join)
{
    uint64_t size_bytes = 0;
    vec_each (segment, &join->segments)
        size_bytes += segment->end - segment->start;
    return size_bytes;
}

static bool read_range(const File *file, uint64_t start, uint64_t end, TraceReader *reader,
                       GError **error)
{
    int fd = file->fd >= 0 ? fcntl(file->fd, F_DUPFD_CLOEXEC, 0)
                           : open(file->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set_errno(error, "cannot open %s", file->path);
    g_auto(TraceParts) parts = {0};
    vec_push(&parts, (TracePart){.fd = fd});
    if (trace_parts_pour(&parts, 0, sizeof(FileHeader), reader, error) &&
        trace_parts_pour(&parts, start, end, reader, error))
        return true;
    g_prefix_error(error, "%s: ", file->path);
    return false;
}

bool trace_join_read(const TraceJoin *join, size_t stretch, TraceSink sink, void *context,
                     TraceExtent *extent, GError **error)
{
    const Segment *segments = join->segments.items;
    size_t end = stretch + 1 < join->stretches.count ? join->stretches.items[stretch + 1]
                                                     : join->segments.count;
    *extent = (TraceExtent){0};
    for (size_t first = join->stretches.items[stretch], next = first; first < end; first = next) {
        while (next < end && segments[next].file == segments[first].file)
            next++;
        g_autoptr(TraceReader) reader = trace_reader_new(sink, context);
        if (!read_range(&join->files.items[segments[first].file], segments[first].start,
                        segments[next - 1].end, reader, error))
            return false;
        TraceExtent before = *extent;
        *extent = trace_reader_extent(reader);
        extent->chunk_count += before.chunk_count;
        extent->whole_bytes += before.whole_bytes;
    }
    return true;
}
