#include "trace/writer.h"

#include "base/error.h"
#include "trace/chunk.h"
#include "trace/heap_batch.h"

#include <errno.h>
#include <unistd.h>

enum {
    CHUNK_TARGET_BYTES = 1 << 20,
    /* zstd codes blocks of 128 KiB, so columns of this size mostly get tables of their own. */
    BATCH_BYTES = 512 << 10,
};

struct TraceWriter {
    int fd;
    uint64_t size_bytes;
    uint64_t file_bytes; /* of the present file */
    uint32_t standing_flags;
    GError *failure;
    ZSTD_CCtx *zstd;
    TraceTap tap;
    void *tap_context;

    /* The chunk being built. */
    Bytes records;
    uint32_t flags;
    uint64_t last_time_ns[TRACE_KIND_LIMIT];
    HeapBatch heap;
    ZoneBatch zones;

    /* Scratch. */
    Bytes payload;
    Bytes chunk;
};

static void write_to_file(TraceWriter *writer, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            TEMP_FAILURE_RETRY(write(writer->fd, (const char *)bytes + done, size - done));
        if (count < 0) {
            error_set(&writer->failure, "%s", g_strerror(errno));
            /* Where this fails too, as on a pipe, readers still stop at the last whole chunk. */
            (void)!ftruncate(writer->fd, (off_t)writer->file_bytes);
            return;
        }
        done += (size_t)count;
    }
    writer->file_bytes += size;
}

static void append_to_stream(TraceWriter *writer, const void *bytes, size_t size)
{
    if (!writer->failure)
        write_to_file(writer, bytes, size);
    writer->size_bytes += size;
    if (writer->tap)
        writer->tap(writer->tap_context, bytes, size);
}

static bool report_failure(const TraceWriter *writer, GError **error)
{
    if (writer->failure)
        g_propagate_error(error, g_error_copy(writer->failure));
    return !writer->failure;
}

static TraceWriter *create(int fd)
{
    TraceWriter *writer = g_new0(TraceWriter, 1);
    writer->fd = fd;
    writer->zstd = ZSTD_createCCtx();
    return writer;
}

TraceWriter *trace_writer_new(int fd, GError **error)
{
    g_autoptr(TraceWriter) writer = create(fd);
    append_to_stream(writer, &FILE_HEADER, sizeof(FileHeader));
    return report_failure(writer, error) ? g_steal_pointer(&writer) : NULL;
}

TraceWriter *trace_writer_append(int fd, uint32_t flags)
{
    TraceWriter *writer = create(fd);
    writer->file_bytes = writer->size_bytes = (uint64_t)lseek(fd, 0, SEEK_END);
    writer->standing_flags = flags;
    return writer;
}

void trace_writer_set_flags(TraceWriter *writer, uint32_t flags)
{
    writer->standing_flags = flags;
}

void trace_writer_move(TraceWriter *writer, int fd)
{
    writer->fd = fd;
    writer->file_bytes = 0;
    g_clear_error(&writer->failure);
    write_to_file(writer, &FILE_HEADER, sizeof(FileHeader));
}

void trace_writer_fail(TraceWriter *writer, const GError *cause)
{
    g_clear_error(&writer->failure);
    writer->failure = g_error_copy(cause);
}

const GError *trace_writer_failure(const TraceWriter *writer)
{
    return writer->failure;
}

void trace_writer_tap(TraceWriter *writer, TraceTap tap, void *context)
{
    g_assert(writer->size_bytes == sizeof(FileHeader));
    writer->tap = tap;
    writer->tap_context = context;
    tap(context, &FILE_HEADER, sizeof(FileHeader));
}

void trace_writer_free(TraceWriter *writer)
{
    g_clear_error(&writer->failure);
    ZSTD_freeCCtx(writer->zstd);
    vec_clear(&writer->records);
    columns_clear(&writer->heap.columns);
    columns_clear(&writer->zones.columns);
    vec_clear(&writer->payload);
    vec_clear(&writer->chunk);
    g_free(writer);
}

static void add_record(TraceWriter *writer, TraceKind kind)
{
    varint_append(&writer->records, kind);
    varint_append(&writer->records, writer->payload.count);
    vec_append(&writer->records, writer->payload.items, writer->payload.count);
    writer->payload.count = 0;
}

static void close_heap_batch(TraceWriter *writer)
{
    if (!columns_size(&writer->heap.columns))
        return;
    heap_batch_take(&writer->heap, &writer->payload);
    add_record(writer, TRACE_HEAP_EVENTS);
}

static void close_zone_batch(TraceWriter *writer)
{
    if (!columns_size(&writer->zones.columns))
        return;
    zone_batch_take(&writer->zones, &writer->payload);
    add_record(writer, TRACE_ZONE_EVENTS);
}

G_NO_INLINE static void close_chunk(TraceWriter *writer)
{
    close_zone_batch(writer);
    close_heap_batch(writer);
    if (writer->records.count) {
        chunk_pack(writer->zstd, &writer->records, writer->flags | writer->standing_flags,
                   &writer->chunk);
        append_to_stream(writer, writer->chunk.items, writer->chunk.count);
    }
    writer->records.count = 0;
    writer->flags = 0;
    memset(writer->last_time_ns, 0, sizeof writer->last_time_ns);
}

/* Other records may overtake the heap events that are still being batched. */
static bool follows_heap_events(TraceKind kind)
{
    return kind == TRACE_PROGRAM || kind == TRACE_HEAP_START || kind == TRACE_HEAP_CARRIED ||
           kind == TRACE_WATERMARK || kind == TRACE_END || kind == TRACE_TICK ||
           kind == TRACE_LEDGER;
}

static bool is_definition(TraceKind kind)
{
    return kind == TRACE_STRING || kind == TRACE_MODULE || kind == TRACE_FRAME ||
           kind == TRACE_STACK || kind == TRACE_SYMBOL;
}

void trace_write(TraceWriter *writer, const TraceRecord *record)
{
    g_assert(record->kind != TRACE_HEAP_EVENTS && record->kind != TRACE_ZONE_EVENTS);
    bool continues_symbol = record->kind == TRACE_SYMBOL && record->symbol.depth > 0;

    if (record->kind == TRACE_SEGMENT) {
        close_chunk(writer);
        writer->flags = CHUNK_OPENS_SEGMENT;
    } else if (writer->records.count >= CHUNK_TARGET_BYTES && !continues_symbol) {
        close_chunk(writer);
    } else if (follows_heap_events(record->kind)) {
        close_heap_batch(writer);
    }
    if (!is_definition(record->kind))
        close_zone_batch(writer);
    schema_encode(record, &writer->last_time_ns[record->kind], &writer->payload);
    add_record(writer, record->kind);
}

void trace_write_heap_event(TraceWriter *writer, const TraceHeapEvent *event)
{
    heap_batch_add(&writer->heap, event);
    if (columns_size(&writer->heap.columns) >= BATCH_BYTES)
        close_chunk(writer);
}

void trace_write_zone_steps(TraceWriter *writer, ThreadKey thread, uint32_t fiber,
                            const ZoneStep *steps, size_t count)
{
    zone_batch_add(&writer->zones, thread, fiber, steps, count);
    if (columns_size(&writer->zones.columns) >= BATCH_BYTES)
        close_chunk(writer);
}

void trace_write_zone_event(TraceWriter *writer, const TraceZoneEvent *event)
{
    trace_write_zone_steps(writer, event->thread, event->fiber,
                           &(ZoneStep){event->time_ns, event->site}, 1);
}

bool trace_writer_flush(TraceWriter *writer, GError **error)
{
    close_chunk(writer);
    return report_failure(writer, error);
}

uint64_t trace_writer_size(const TraceWriter *writer)
{
    return writer->size_bytes;
}
