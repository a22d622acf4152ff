/* Reads a trace as its bytes arrive, in pieces of any size: a file, a pipe and a recording in
 * progress all come through here. */
#pragma once

#include "trace/record.h"

#include <glib.h>

/* Receives each record of a known kind, and each heap event as a record of its own. Strings, frames
 * and stacks that it names are known to be defined. Its text is valid during the call only. An
 * error stops the reading, and is reported as damage. */
typedef bool (*TraceSink)(void *context, const TraceRecord *record, GError **error);

typedef struct {
    unsigned major;
    unsigned minor;
    uint64_t chunk_count;
    uint64_t whole_bytes;   /* the header and every whole chunk */
    uint64_t partial_bytes; /* what came after them */
} TraceExtent;

typedef struct TraceReader TraceReader;

TraceReader *trace_reader_new(TraceSink sink, void *context);
void trace_reader_free(TraceReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceReader, trace_reader_free)

/* Delivers every chunk that these bytes complete. The error tells apart what is not a trace, what
 * is from a newer version and what is damaged; the reader is of no further use after one. */
bool trace_reader_feed(TraceReader *reader, const void *bytes, size_t size, GError **error);

/* Feeds everything up to the end of the file. */
bool trace_reader_feed_fd(TraceReader *reader, int fd, GError **error);

TraceExtent trace_reader_extent(const TraceReader *reader);
