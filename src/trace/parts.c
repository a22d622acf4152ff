#include "trace/parts.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

#include <errno.h>
#include <unistd.h>

void trace_parts_clear(TraceParts *parts)
{
    vec_each (part, parts)
        close(part->fd);
    vec_clear(parts);
}

void trace_parts_drop_first(TraceParts *parts)
{
    close(parts->items[0].fd);
    vec_drop_first(parts, 1);
}

bool trace_parts_read(const TraceParts *parts, uint64_t offset, size_t size, void *bytes,
                      GError **error)
{
    for (uint64_t at = offset, end = offset + size; at < end;) {
        size_t next = vec_partition_point(parts, part, part->start <= at);
        if (!next)
            return error_set(error, "cannot read the trace back: that part of it is gone");
        const TracePart *part = &parts->items[next - 1];
        uint64_t wanted = (next < parts->count ? MIN(end, part[1].start) : end) - at;
        ssize_t count = TEMP_FAILURE_RETRY(pread(part->fd, (char *)bytes + (at - offset), wanted,
                                                 (off_t)(part->file_offset + at - part->start)));
        if (count < 0)
            return error_set_errno(error, "cannot read the trace back");
        if (count == 0)
            return error_set(error, "cannot read the trace back: its file has been cut short");
        at += (uint64_t)count;
    }
    return true;
}

bool trace_parts_pour(const TraceParts *parts, uint64_t start, uint64_t end, TraceReader *reader,
                      GError **error)
{
    enum {
        PIECE_BYTES = 256 << 10
    };
    g_auto(Arena) scratch = {0};
    char *piece = arena_alloc(&scratch, PIECE_BYTES);
    for (uint64_t at = start; at < end; at += PIECE_BYTES) {
        size_t size = MIN(end - at, PIECE_BYTES);
        if (!trace_parts_read(parts, at, size, piece, error) ||
            !trace_reader_feed(reader, piece, size, error))
            return false;
    }
    return true;
}
