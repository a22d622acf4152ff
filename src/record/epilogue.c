#include "record/epilogue.h"

#include "base/vec.h"
#include "trace/chunk.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    MAX_OPEN = 64
};

static void close_oldest(Epilogues *epilogues)
{
    Epilogue *epilogue = epilogues->items;
    trace_writer_flush(epilogue->tables.writer, NULL);
    trace_writer_free(epilogue->tables.writer);
    trace_tables_clear(&epilogue->tables);
    close(epilogue->fd);
    vec_drop_first(epilogues, 1);
    if (!epilogues->count)
        vec_clear(epilogues);
}

void epilogues_begin(Epilogues *epilogues, int file_fd, int64_t end_ns)
{
    if (epilogues->count == MAX_OPEN)
        close_oldest(epilogues);
    int fd = fcntl(file_fd, F_DUPFD_CLOEXEC, 0);
    TraceWriter *writer = trace_writer_append(fd, CHUNK_IS_EPILOGUE | CHUNK_IS_CONTINUED);
    trace_write(writer, &(TraceRecord){TRACE_WATERMARK, .watermark_ns = 0});
    trace_writer_flush(writer, NULL);
    vec_push(epilogues, (Epilogue){fd, {.writer = writer}, end_ns});
}

void epilogues_adopt(Epilogues *epilogues, TraceTables *tables)
{
    TraceTables *kept = &vec_last(epilogues)->tables;
    kept->strings = tables->strings;
    kept->frames = tables->frames;
    tables->strings = tables->frames = (Interner){0};
}

void epilogues_end(Epilogues *epilogues, int64_t named_until_ns)
{
    while (epilogues->count && epilogues->items[0].end_ns < named_until_ns) {
        TraceWriter *writer = epilogues->items[0].tables.writer;
        int64_t end_ns = epilogues->items[0].end_ns;
        trace_write(writer, &(TraceRecord){TRACE_WATERMARK, .watermark_ns = end_ns});
        trace_write(writer, &(TraceRecord){TRACE_END, .end = {.time_ns = end_ns}});
        close_oldest(epilogues);
    }
}
