/* A stream of chunks that lies in several open files. An offset names a byte of the stream: in the
 * first file of a recording it is the file's own, and later files go on counting. */
#pragma once

#include "base/vec.h"
#include "trace/reader.h"

/* It lasts until the next one starts. */
typedef struct {
    int fd;
    uint64_t start;       /* in the stream */
    uint64_t file_offset; /* of the same byte */
} TracePart;

/* In order. It owns the descriptors, and leaves their positions alone. */
typedef VEC(TracePart) TraceParts;

void trace_parts_clear(TraceParts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TraceParts, trace_parts_clear)

void trace_parts_drop_first(TraceParts *parts);

/* Reads exactly `size` bytes. */
bool trace_parts_read(const TraceParts *parts, uint64_t offset, size_t size, void *bytes,
                      GError **error);

/* Gives the reader the bytes from `start` up to `end`. */
bool trace_parts_pour(const TraceParts *parts, uint64_t start, uint64_t end, TraceReader *reader,
                      GError **error);
