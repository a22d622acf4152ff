#include "live/trace_feed.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/units.h"
#include "live/feed_files.h"
#include "trace/hole.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

/* Chunks come a few times a second, and only a request in progress looks for them. */
static const int64_t LOOK_INTERVAL_NS = 20 * NS_PER_MS;

/* A series is looked at unasked, so that each file is opened before it is deleted. */
static const int64_t WATCH_INTERVAL_NS = 50 * NS_PER_MS;

/* A file that has not grown for this long may have been left without an epilogue, on a full disk.
 */
static const int64_t QUIET_US = G_USEC_PER_SEC;

struct TraceFeed {
    pthread_t watcher;
    bool has_watcher;
    pthread_mutex_t lock; /* for what follows */
    FeedFiles files;
    FeedExtent extent;
    int64_t quiet_at_us;
};

static TraceFeed *create(void)
{
    const uint64_t first = sizeof(FileHeader);
    TraceFeed *feed = g_new(TraceFeed, 1);
    *feed = (TraceFeed){.lock = PTHREAD_MUTEX_INITIALIZER, .extent = {first, first, first, false}};
    return feed;
}

TraceFeed *trace_feed_new(int fd)
{
    TraceFeed *feed = create();
    feed_files_add(&feed->files, fd, sizeof(FileHeader));
    return feed;
}

static void *watch(void *feed)
{
    while (!trace_feed_extent(feed).has_ended)
        g_usleep(WATCH_INTERVAL_NS / NS_PER_US);
    return NULL;
}

TraceFeed *trace_feed_follow(const TraceLead *lead)
{
    if (lead->fd >= 0)
        return trace_feed_new(lead->fd);
    TraceFeed *feed = create();
    feed->files.stem = g_strdup(lead->stem);
    feed->files.newest.run = lead->run;
    feed->has_watcher = pthread_create(&feed->watcher, NULL, watch, feed) == 0;
    return feed;
}

void trace_feed_free(TraceFeed *feed)
{
    if (feed->has_watcher) {
        trace_feed_end(feed);
        pthread_join(feed->watcher, NULL);
    }
    feed_files_clear(&feed->files);
    pthread_mutex_destroy(&feed->lock);
    g_free(feed);
}

/* Steps from header to header over the chunks that have become whole. Returns whether the stream
 * goes on in the next file. */
static bool walk_file(TraceFeed *feed)
{
    if (!feed->files.parts.count)
        return true;
    FeedExtent *extent = &feed->extent;
    const TracePart *part = vec_last(&feed->files.parts);
    struct stat file;
    if (fstat(part->fd, &file) != 0)
        return false;

    ChunkHeader header;
    for (uint64_t at = part->file_offset + extent->end - part->start;
         chunk_read_header(part->fd, at, (uint64_t)file.st_size, &header);
         at += sizeof header + header.stored_bytes) {
        if (feed->files.stem && header.flags & CHUNK_IS_EPILOGUE)
            return true;
        if (header.flags & CHUNK_OPENS_SEGMENT)
            extent->newest_segment = extent->end;
        extent->end += sizeof header + header.stored_bytes;
        feed->quiet_at_us = g_get_monotonic_time() + QUIET_US;
    }
    return false;
}

static bool walk_to_next_file(TraceFeed *feed, bool is_final)
{
    bool has_epilogue = walk_file(feed);
    int64_t now_us = g_get_monotonic_time();
    if (!feed->files.stem || (!has_epilogue && !is_final && now_us < feed->quiet_at_us))
        return false;
    feed->quiet_at_us = now_us + QUIET_US;
    return feed_files_open_next(&feed->files, feed->extent.end, has_epilogue);
}

static void forget_before(FeedExtent *extent, uint64_t oldest)
{
    extent->oldest = MAX(extent->oldest, oldest);
    extent->newest_segment = MAX(extent->newest_segment, oldest);
    extent->end = MAX(extent->end, oldest);
}

static void catch_up(TraceFeed *feed, bool is_final)
{
    FeedExtent *extent = &feed->extent;
    FeedFiles *files = &feed->files;
    if (extent->has_ended)
        return;
    if (!files->stem)
        forget_before(extent, trace_hole_end(files->parts.items[0].fd));
    while (walk_to_next_file(feed, is_final))
        forget_before(extent, files->parts.items[0].start);
    feed_files_trim(files, extent->end);
    if (files->parts.count)
        forget_before(extent, files->parts.items[0].start);
}

void trace_feed_end(TraceFeed *feed)
{
    pthread_mutex_lock(&feed->lock);
    catch_up(feed, true);
    feed->extent.has_ended = true;
    pthread_mutex_unlock(&feed->lock);
}

FeedExtent trace_feed_extent(TraceFeed *feed)
{
    pthread_mutex_lock(&feed->lock);
    catch_up(feed, false);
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

bool trace_feed_read(TraceFeed *feed, uint64_t offset, size_t size, void *bytes, GError **error)
{
    pthread_mutex_lock(&feed->lock);
    FeedFiles *files = &feed->files;
    feed_files_touch(files, offset);
    bool is_read = trace_parts_read(&files->parts, offset, size, bytes, error);
    if (is_read && !files->stem && offset < trace_hole_end(files->parts.items[0].fd))
        is_read = error_set(error, "cannot read the trace back: that part of it is gone");
    pthread_mutex_unlock(&feed->lock);
    return is_read;
}

bool trace_feed_pour(TraceFeed *feed, TraceReader *reader, uint64_t *offset, uint64_t end,
                     GError **error)
{
    enum {
        PIECE_BYTES = 256 << 10
    };
    if (!trace_reader_extent(reader).major &&
        !trace_reader_feed(reader, &FILE_HEADER, sizeof(FileHeader), error))
        return false;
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
