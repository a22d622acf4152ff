#include "trace/reader.h"

#include "base/error.h"
#include "trace/chunk.h"
#include "trace/heap_batch.h"
#include "trace/zone_batch.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    BATCH_RECORDS = 64
};

struct TraceReader {
    TraceSink sink;
    void *context;
    TraceExtent extent;
    SchemaCounts counts;
    ZSTD_DCtx *zstd;
    Bytes waiting; /* input that is not yet a whole chunk */
    Bytes records;

    /* Decoded, and not yet delivered. A sink that looks each one up in a large table can wait for
     * the memory of several at once only if no decoding comes between them. */
    TraceRecord batch[BATCH_RECORDS];
    size_t batch_count;
};

TraceReader *trace_reader_new(TraceSink sink, void *context)
{
    TraceReader *reader = g_new0(TraceReader, 1);
    reader->sink = sink;
    reader->context = context;
    reader->zstd = ZSTD_createDCtx();
    return reader;
}

void trace_reader_free(TraceReader *reader)
{
    ZSTD_freeDCtx(reader->zstd);
    vec_clear(&reader->waiting);
    vec_clear(&reader->records);
    g_free(reader);
}

static bool deliver_batch(TraceReader *reader, GError **error)
{
    size_t count = reader->batch_count;
    reader->batch_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!reader->sink(reader->context, &reader->batch[i], error))
            return false;
    }
    memset(reader->batch, 0, count * sizeof *reader->batch);
    return true;
}

static TraceRecord *next_record(TraceReader *reader, TraceKind kind)
{
    TraceRecord *record = &reader->batch[reader->batch_count];
    record->kind = kind;
    return record;
}

static bool keep_record(TraceReader *reader, GError **error)
{
    return ++reader->batch_count < BATCH_RECORDS || deliver_batch(reader, error);
}

static bool read_heap_events(TraceReader *reader, Cursor payload, GError **error)
{
    HeapBatchReader batch = {.columns = columns_open(payload)};
    while (columns_have_more(&batch.columns)) {
        TraceRecord *record = next_record(reader, TRACE_HEAP_EVENTS);
        if (!heap_batch_next(&batch, &reader->counts, &record->heap_event))
            return deliver_batch(reader, error) &&
                   error_set(error, "it holds a malformed heap event");
        if (!keep_record(reader, error))
            return false;
    }
    return true;
}

static bool read_zone_events(TraceReader *reader, Cursor payload, GError **error)
{
    ZoneBatchReader batch = {.columns = columns_open(payload)};
    TraceRecord record = {.kind = TRACE_ZONE_EVENTS};
    while (columns_have_more(&batch.columns)) {
        if (!zone_batch_next(&batch, &reader->counts, &record.zone_event))
            return error_set(error, "it holds a malformed zone event");
        if (!reader->sink(reader->context, &record, error))
            return false;
    }
    return true;
}

static bool read_record(TraceReader *reader, TraceKind kind, Cursor payload, uint64_t *last_time_ns,
                        GError **error)
{
    if (kind == TRACE_HEAP_EVENTS)
        return read_heap_events(reader, payload, error);
    if (kind == TRACE_ZONE_EVENTS)
        return deliver_batch(reader, error) && read_zone_events(reader, payload, error);

    if (!schema_decode(payload, &reader->counts, last_time_ns, next_record(reader, kind)))
        return deliver_batch(reader, error) &&
               error_set(error, "it holds a malformed record of kind %d", kind);

    if (kind == TRACE_SEGMENT)
        reader->counts = (SchemaCounts){0};
    reader->counts.strings += kind == TRACE_STRING;
    reader->counts.frames += kind == TRACE_FRAME;
    reader->counts.stacks += kind == TRACE_STACK;
    return keep_record(reader, error);
}

static bool read_chunk(TraceReader *reader, const ChunkHeader *header, const uint8_t *stored,
                       GError **error)
{
    if (!chunk_unpack(reader->zstd, header, stored, &reader->records, error))
        return false;

    /* Each kind has its own chain of times, so that skipping one kind disturbs no other. */
    uint64_t last_time_ns[TRACE_KIND_LIMIT] = {0};
    Cursor records = cursor_over(reader->records.items, reader->records.count);
    while (cursor_left(&records)) {
        uint64_t kind = cursor_varint(&records);
        Cursor payload = cursor_take(&records, cursor_varint(&records));
        if (records.failed)
            return deliver_batch(reader, error) && error_set(error, "a record runs past its end");
        if (kind > 0 && kind < TRACE_KIND_LIMIT &&
            !read_record(reader, (TraceKind)kind, payload, &last_time_ns[kind], error))
            return false;
    }
    return deliver_batch(reader, error);
}

static bool read_chunks(TraceReader *reader, Cursor *input, GError **error)
{
    while (cursor_left(input) >= sizeof(ChunkHeader)) {
        Cursor rest = *input;
        ChunkHeader header;
        cursor_read(&rest, &header, sizeof header);
        if (!chunk_check_header(&header, error))
            return false;

        Cursor stored = cursor_take(&rest, header.stored_bytes);
        if (rest.failed)
            break;
        if (!read_chunk(reader, &header, stored.at, error))
            return false;
        reader->extent.chunk_count++;
        reader->extent.whole_bytes += sizeof header + header.stored_bytes;
        *input = rest;
    }
    return true;
}

static bool read_file_header(TraceReader *reader, Cursor *input, GError **error)
{
    FileHeader header;
    if (memcmp(input->at, TRACE_MAGIC, MIN(cursor_left(input), sizeof header.magic)) != 0)
        return error_set(error, "not a Sonde trace");
    if (cursor_left(input) < sizeof header)
        return true;

    cursor_read(input, &header, sizeof header);
    if (header.major > TRACE_VERSION_MAJOR)
        return error_set(error,
                         "written by a newer version of Sonde: its format is version %u.%u, and "
                         "this program reads version %d",
                         header.major, header.minor, TRACE_VERSION_MAJOR);
    if (header.major == 0)
        return error_set(error, "the trace is damaged: its header gives format version 0");
    reader->extent.major = header.major;
    reader->extent.minor = header.minor;
    reader->extent.whole_bytes = sizeof header;
    return true;
}

bool trace_reader_feed(TraceReader *reader, const void *bytes, size_t size, GError **error)
{
    if (!size)
        return true;
    vec_append(&reader->waiting, bytes, size);
    Cursor input = cursor_over(reader->waiting.items, reader->waiting.count);

    if (!reader->extent.major && !read_file_header(reader, &input, error))
        return false;
    if (reader->extent.major && !read_chunks(reader, &input, error)) {
        g_prefix_error(error,
                       "the trace is damaged in the chunk at byte %" PRIu64 " (`head -c %" PRIu64
                       "` keeps what comes before it): ",
                       reader->extent.whole_bytes, reader->extent.whole_bytes);
        return false;
    }

    reader->extent.partial_bytes = reader->waiting.count = cursor_left(&input);
    if (input.at != reader->waiting.items)
        memmove(reader->waiting.items, input.at, reader->waiting.count);
    return true;
}

bool trace_reader_feed_fd(TraceReader *reader, int fd, GError **error)
{
    enum {
        READ_BYTES = 256 << 10
    };
    g_autofree uint8_t *buffer = g_malloc(READ_BYTES);
    for (;;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(fd, buffer, READ_BYTES));
        if (count < 0)
            return error_set_errno(error, "cannot read");
        if (count == 0)
            return true;
        if (!trace_reader_feed(reader, buffer, (size_t)count, error))
            return false;
    }
}

TraceExtent trace_reader_extent(const TraceReader *reader)
{
    return reader->extent;
}
