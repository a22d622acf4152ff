#include "live/trace_feed.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/units.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* Chunks come a few times a second, and only a request in progress looks for them. */
static const int64_t LOOK_INTERVAL_NS = 20 * NS_PER_MS;

struct TraceFeed {
    int fd;
    pthread_mutex_t lock; /* for what follows */
    FeedExtent extent;
    VEC(uint64_t) segments; /* never empty */
};

TraceFeed *trace_feed_new(int fd)
{
    const uint64_t first = sizeof(FileHeader);
    TraceFeed *feed = g_new(TraceFeed, 1);
    *feed = (TraceFeed){.fd = fd, .extent = {first, first, first, false}};
    pthread_mutex_init(&feed->lock, NULL);
    vec_push(&feed->segments, first);
    return feed;
}

void trace_feed_free(TraceFeed *feed)
{
    close(feed->fd);
    pthread_mutex_destroy(&feed->lock);
    vec_clear(&feed->segments);
    g_free(feed);
}

/* Steps from header to header over the chunks that have become whole. */
static void catch_up(TraceFeed *feed)
{
    FeedExtent *extent = &feed->extent;
    struct stat file;
    if (extent->has_ended || fstat(feed->fd, &file) != 0)
        return;

    ChunkHeader header;
    while (pread(feed->fd, &header, sizeof header, (off_t)extent->end) == sizeof header &&
           chunk_check_header(&header, NULL)) {
        uint64_t end = extent->end + sizeof header + header.stored_bytes;
        if (end > (uint64_t)file.st_size)
            return;
        if (header.flags & CHUNK_OPENS_SEGMENT && extent->end > extent->newest_segment) {
            extent->newest_segment = extent->end;
            vec_push(&feed->segments, extent->end);
        }
        extent->end = end;
    }
}

void trace_feed_end(TraceFeed *feed)
{
    pthread_mutex_lock(&feed->lock);
    catch_up(feed);
    feed->extent.has_ended = true;
    pthread_mutex_unlock(&feed->lock);
}

FeedExtent trace_feed_extent(TraceFeed *feed)
{
    pthread_mutex_lock(&feed->lock);
    catch_up(feed);
    FeedExtent extent = feed->extent;
    pthread_mutex_unlock(&feed->lock);
    return extent;
}

FeedExtent trace_feed_wait(TraceFeed *feed, uint64_t offset, int64_t timeout_ns)
{
    int64_t start_us = g_get_monotonic_time();
    for (;;) {
        FeedExtent extent = trace_feed_extent(feed);
        int64_t left_ns = timeout_ns - (g_get_monotonic_time() - start_us) * NS_PER_US;
        if (extent.end > offset || extent.has_ended || left_ns <= 0)
            return extent;
        g_usleep((gulong)(MIN(left_ns, LOOK_INTERVAL_NS) / NS_PER_US));
    }
}

uint64_t trace_feed_segment_of(TraceFeed *feed, uint64_t offset)
{
    pthread_mutex_lock(&feed->lock);
    size_t count = vec_partition_point(&feed->segments, start, *start <= offset);
    uint64_t start = feed->segments.items[count ? count - 1 : 0];
    pthread_mutex_unlock(&feed->lock);
    return start;
}

FileHeader trace_feed_header(TraceFeed *feed)
{
    FileHeader header;
    if (trace_feed_read(feed, 0, sizeof header, &header, NULL))
        return header;
    header = (FileHeader){.major = TRACE_VERSION_MAJOR, .minor = TRACE_VERSION_MINOR};
    memcpy(header.magic, TRACE_MAGIC, sizeof header.magic);
    return header;
}

bool trace_feed_read(TraceFeed *feed, uint64_t offset, size_t size, void *bytes, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pread(feed->fd, (char *)bytes + done, size - done, (off_t)(offset + done)));
        if (count < 0)
            return error_set_errno(error, "cannot read the trace back");
        if (count == 0)
            return error_set(error, "cannot read the trace back: its file has been cut short");
        done += (size_t)count;
    }
    return true;
}

bool trace_feed_pour(TraceFeed *feed, TraceReader *reader, uint64_t *offset, uint64_t end,
                     GError **error)
{
    enum {
        PIECE_BYTES = 256 << 10
    };
    if (!trace_reader_extent(reader).major) {
        FileHeader header = trace_feed_header(feed);
        if (!trace_reader_feed(reader, &header, sizeof header, error))
            return false;
    }
    g_auto(Arena) scratch = {0};
    uint8_t *piece = arena_alloc(&scratch, PIECE_BYTES);
    while (*offset < end) {
        size_t size = MIN(end - *offset, PIECE_BYTES);
        if (!trace_feed_read(feed, *offset, size, piece, error) ||
            !trace_reader_feed(reader, piece, size, error))
            return false;
        *offset += size;
    }
    return true;
}
