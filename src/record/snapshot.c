#include "record/snapshot.h"

#include "base/cursor.h"
#include "base/error.h"
#include "trace/chunk.h"
#include "trace/schema.h"
#include "trace/writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool copy_range(const TraceParts *parts, uint64_t start, uint64_t end, int to_fd,
                       GError **error)
{
    vec_each (part, parts) {
        uint64_t first = MAX(start, part->start);
        uint64_t last = part == vec_last(parts) ? end : MIN(end, part[1].start);
        off_t at = (off_t)(part->file_offset + first - part->start);
        while (first < last) {
            ssize_t count = TEMP_FAILURE_RETRY(sendfile(to_fd, part->fd, &at, last - first));
            if (count < 0)
                return error_set_errno(error, "cannot copy the trace");
            if (count == 0)
                return error_set(error, "the trace has been cut short by something else");
            first += (uint64_t)count;
        }
    }
    return true;
}

static bool read_at(const TraceParts *parts, uint64_t *at, void *into, size_t size, GError **error)
{
    *at += size;
    return trace_parts_read(parts, *at - size, size, into, error);
}

typedef struct {
    ZSTD_DCtx *zstd;
    Bytes stored;
    Bytes records;
} Scratch;

static void scratch_clear(Scratch *scratch)
{
    ZSTD_freeDCtx(scratch->zstd);
    vec_clear(&scratch->stored);
    vec_clear(&scratch->records);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scratch, scratch_clear)

static bool read_chunk(const TraceParts *parts, uint64_t *at, Scratch *scratch, GError **error)
{
    ChunkHeader header;
    if (!read_at(parts, at, &header, sizeof header, error) || !chunk_check_header(&header, error))
        return false;
    vec_reserve(&scratch->stored, header.stored_bytes);
    return read_at(parts, at, scratch->stored.items, header.stored_bytes, error) &&
           chunk_unpack(scratch->zstd, &header, scratch->stored.items, &scratch->records, error);
}

/* Ids count definitions, so keeping every one of these kinds keeps each id's meaning. */
static bool keep_names(const Bytes *records, TraceWriter *writer, GError **error)
{
    static const SchemaCounts ANY = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
    for (Cursor rest = cursor_over(records->items, records->count); cursor_left(&rest);) {
        uint64_t kind = cursor_varint(&rest), unused_ns = 0;
        Cursor payload = cursor_take(&rest, cursor_varint(&rest));
        bool is_name = kind == TRACE_STRING || kind == TRACE_MODULE || kind == TRACE_FRAME ||
                       kind == TRACE_SYMBOL;
        TraceRecord record = {.kind = (TraceKind)kind};
        if (rest.failed || (is_name && !schema_decode(payload, &ANY, &unused_ns, &record)))
            return error_set(error, "the trace holds a malformed record");
        if (is_name)
            trace_write(writer, &record);
    }
    return true;
}

bool snapshot_write(const Snapshot *snapshot, const TraceParts *parts, int out_fd, GError **error)
{
    g_autoptr(TraceWriter) header_writer = trace_writer_new(out_fd, error);
    if (!header_writer ||
        !copy_range(parts, snapshot->start_bytes, snapshot->cut_bytes, out_fd, error))
        return false;
    if (snapshot->is_final)
        return true;

    g_autoptr(TraceWriter) writer = trace_writer_append(out_fd, CHUNK_IS_EPILOGUE);
    g_auto(Scratch) scratch = {.zstd = ZSTD_createDCtx()};
    for (uint64_t at = snapshot->cut_bytes; at < snapshot->names_end_bytes;) {
        if (!read_chunk(parts, &at, &scratch, error) ||
            !keep_names(&scratch.records, writer, error))
            return false;
    }

    int64_t end_ns = snapshot->time_ns + 1;
    trace_write(writer, &(TraceRecord){TRACE_WATERMARK, .watermark_ns = end_ns});
    trace_write(writer, &(TraceRecord){TRACE_END, .end = {.time_ns = end_ns}});
    return trace_writer_flush(writer, error);
}

/* What a rename must replace: the file behind a link, and never a device. */
static char *find_target(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return g_strdup(path);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        error_set(error, "it is not a regular file");
        return NULL;
    }
    char *target = realpath(path, NULL);
    if (!target)
        error_set_errno(error, "cannot resolve it");
    return target;
}

static bool blame(const char *path, GError **error)
{
    g_prefix_error(error, "cannot write the snapshot to %s: ", path);
    return false;
}

bool snapshot_check_path(const char *path, GError **error)
{
    g_autofree char *target = find_target(path, error);
    if (!target)
        return blame(path, error);
    g_autofree char *directory = g_path_get_dirname(target);
    return access(directory, W_OK | X_OK) == 0 ||
           error_set_errno(error, "cannot write the snapshot to %s", path);
}

static bool is_same_file(int fd, const char *path)
{
    struct stat a, b;
    return fstat(fd, &a) == 0 && stat(path, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool replace(const Snapshot *snapshot, const TraceParts *parts, const char *target,
                    GError **error)
{
    vec_each (part, parts) {
        if (is_same_file(part->fd, target))
            return error_set(error, "it is the trace that is being recorded");
    }
    g_autofree char *directory = g_path_get_dirname(target);
    g_autofree char *temporary = g_build_filename(directory, ".sonde-XXXXXX", NULL);
    int fd = g_mkstemp_full(temporary, O_WRONLY | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_set_errno(error, "cannot create a file in %s", directory);

    bool is_saved = snapshot_write(snapshot, parts, fd, error);
    if (close(fd) != 0 && is_saved)
        is_saved = error_set_errno(error, "close");
    if (is_saved && rename(temporary, target) != 0)
        is_saved = error_set_errno(error, "rename");
    if (!is_saved)
        unlink(temporary);
    return is_saved;
}

bool snapshot_save(const Snapshot *snapshot, const TraceParts *parts, const char *path,
                   GError **error)
{
    g_autofree char *target = find_target(path, error);
    return (target && replace(snapshot, parts, target, error)) || blame(path, error);
}
