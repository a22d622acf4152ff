/* The trace of a recording in progress, as one stream of whole chunks that is read back from where
 * the recorder wrote it. The recorder knows nothing of its readers, and so never waits for one.
 *
 * An offset names the same byte for ever. A file header, followed by the stream from the start of
 * any segment, is a valid trace. Any number of threads may use a feed at once. */
#pragma once

#include "trace/chunk.h"
#include "trace/lead.h"
#include "trace/reader.h"

typedef struct TraceFeed TraceFeed;

/* Each offset is that of a chunk, or of where the next will be. None ever falls. */
typedef struct {
    uint64_t oldest;         /* the first segment that can still be read */
    uint64_t newest_segment; /* the one being written */
    uint64_t end;
    bool has_ended; /* `end` is final */
} FeedExtent;

/* Follows a regular file that may still be empty. The descriptor becomes the feed's. */
TraceFeed *trace_feed_new(int fd);

/* The same, or a series. Of that it offers the latest files that the recorder keeps, and those that
 * were left or read in the last seconds. */
TraceFeed *trace_feed_follow(const TraceLead *lead);

void trace_feed_free(TraceFeed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TraceFeed, trace_feed_free)

/* Says that nothing more will be written, and wakes those that wait. */
void trace_feed_end(TraceFeed *feed);

FeedExtent trace_feed_extent(TraceFeed *feed);

/* Returns once the stream goes beyond `offset`, or has ended, or the time has passed. */
FeedExtent trace_feed_wait(TraceFeed *feed, uint64_t offset, int64_t timeout_ns);

/* Reads exactly `size` bytes, which must end within an extent. It fails if they are gone. */
bool trace_feed_read(TraceFeed *feed, uint64_t offset, size_t size, void *bytes, GError **error);

/* Gives `reader` the stream from *offset up to `end`, and advances *offset. A new reader gets the
 * header first, and must start at a segment. */
bool trace_feed_pour(TraceFeed *feed, TraceReader *reader, uint64_t *offset, uint64_t end,
                     GError **error);
