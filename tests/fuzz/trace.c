/* The input is the records of one chunk, which gets its compression and checksums here. If it
 * begins as a trace does, it is the file itself. */
#include "reports.h"

#include "live/stats.h"
#include "trace/chunk.h"
#include "trace/record.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    FOLLOWED_ONE_IN = 8
};

/* The sums behind `stats` and the scrape routes read records with code of their own. */
static void follow(Cursor file)
{
    static FILE *nowhere;
    if (!nowhere)
        nowhere = fopen("/dev/null", "we");
    int fd = open(fuzz_file(file), O_RDONLY | O_CLOEXEC);
    bool is_complete;
    StatsStyle style = {"memory,heap,cpu,threads,top,gc", false};
    stats_print_all(fd, style, 0, INT64_MAX, nowhere, &is_complete, NULL);
    close(fd);
}

void fuzz_trace(Cursor input)
{
    static ZSTD_CCtx *zstd;
    static Bytes chunk, file;
    size_t size = cursor_left(&input);
    if (size < sizeof(FileHeader) || memcmp(input.at, TRACE_MAGIC, strlen(TRACE_MAGIC)) != 0) {
        zstd = zstd ? zstd : ZSTD_createCCtx();
        Bytes records = {.items = (uint8_t *)input.at, .count = size};
        chunk_pack(zstd, &records, CHUNK_OPENS_SEGMENT, &chunk);
        FileHeader header = {TRACE_MAGIC, TRACE_VERSION_MAJOR, TRACE_VERSION_MINOR};
        file.count = 0;
        vec_append(&file, (uint8_t *)&header, sizeof header);
        vec_append(&file, chunk.items, chunk.count);
        input = cursor_over(file.items, file.count);
    }

    g_autoptr(Recording) recording = recording_new();
    g_autoptr(TraceReader) reader = trace_reader_new(recording_add, recording);
    if (trace_reader_feed(reader, input.at, cursor_left(&input), NULL)) {
        recording->extent = trace_reader_extent(reader);
        fuzz_reports(input, g_steal_pointer(&recording));
    }
    if (fuzz_picks(input, FOLLOWED_ONE_IN))
        follow(input);
}

void fuzz_check_trace(int fd)
{
    GError *error = NULL;
    G_GNUC_UNUSED g_autoptr(Recording) recording = recording_read(fd, &error);
    g_assert_no_error(error);
}
