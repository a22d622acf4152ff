#include "../base/testing.h"

#include "live/trace_feed.h"
#include "trace/writer.h"

#include <sys/mman.h>
#include <unistd.h>

static uint64_t write_segment(TraceWriter *writer, uint32_t index)
{
    trace_write(writer, &(TraceRecord){TRACE_SEGMENT, .segment = {index, index}});
    assert_true(trace_writer_flush(writer, NULL));
    trace_write(writer, &(TraceRecord){TRACE_WATERMARK, .watermark_ns = index + 1});
    assert_true(trace_writer_flush(writer, NULL));
    return trace_writer_size(writer);
}

static bool note_watermark(void *context, const TraceRecord *record, G_GNUC_UNUSED GError **error)
{
    if (record->kind == TRACE_WATERMARK)
        g_string_append_printf(context, "%d", (int)record->watermark_ns);
    return true;
}

TEST(a_reader_may_start_at_any_segment_and_follow_the_growth)
{
    int fd = memfd_create("trace", 0);
    g_autoptr(TraceFeed) feed = trace_feed_new(fd);
    FeedExtent empty = trace_feed_extent(feed);
    assert_int_equal(empty.end, empty.oldest);

    g_autoptr(TraceWriter) writer = trace_writer_new(fd, NULL);
    uint64_t second = write_segment(writer, 0), third = write_segment(writer, 1);
    FeedExtent extent = trace_feed_wait(feed, empty.end, INT64_MAX);
    assert_int_equal(extent.newest_segment, second);
    assert_int_equal(extent.end, third);

    g_autoptr(GString) seen = g_string_new(NULL);
    g_autoptr(TraceReader) reader = trace_reader_new(note_watermark, seen);
    uint64_t offset = second;
    assert_true(trace_feed_pour(feed, reader, &offset, extent.end, NULL));
    write_segment(writer, 2);
    assert_true(trace_feed_pour(feed, reader, &offset, trace_feed_extent(feed).end, NULL));
    assert_string_equal(seen->str, "23");
}

TEST(a_chunk_counts_only_once_it_is_whole)
{
    int whole_fd = memfd_create("whole", 0), fd = memfd_create("growing", 0);
    g_autoptr(TraceWriter) writer = trace_writer_new(whole_fd, NULL);
    uint64_t size = write_segment(writer, 0);
    g_autoptr(TraceFeed) feed = trace_feed_new(fd);

    int step_count = 0;
    for (uint64_t i = 0, end = sizeof(FileHeader); i < size; i++) {
        char byte;
        assert_true(pread(whole_fd, &byte, 1, (off_t)i) == 1 && write(fd, &byte, 1) == 1);
        if (trace_feed_extent(feed).end == end)
            continue;
        end = trace_feed_extent(feed).end;
        assert_int_equal(end, i + 1);
        step_count++;
    }
    assert_int_equal(step_count, 2);

    assert_false(trace_feed_wait(feed, size, 0).has_ended);
    trace_feed_end(feed);
    assert_true(trace_feed_wait(feed, size, INT64_MAX).has_ended);
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_false(trace_feed_read(feed, size - 1, 1, &(char){0}, NULL));
    close(whole_fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_may_start_at_any_segment_and_follow_the_growth),
        cmocka_unit_test(a_chunk_counts_only_once_it_is_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
