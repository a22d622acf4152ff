#include "server/trace_route.h"

#include "server/fetch.h"

/* The body is the header, and then the feed from `start` to `end`. */
typedef struct {
    TraceFeed *feed;
    FileHeader header;
    uint64_t start;
    uint64_t end;
} Download;

static size_t read_body(void *context, uint64_t offset, void *buffer, size_t size)
{
    const Download *download = context;
    if (offset < sizeof download->header) {
        size = MIN(size, sizeof download->header - offset);
        memcpy(buffer, (const char *)&download->header + offset, size);
        return size;
    }
    offset += download->start - sizeof download->header;
    size = MIN(size, download->end - offset);
    return trace_feed_read(download->feed, offset, size, buffer, NULL) ? size : 0;
}

static void serve(void *feed, HttpRequest *request)
{
    FeedExtent extent = trace_feed_extent(feed);
    Download download = {feed, FILE_HEADER, extent.oldest, extent.end};
    http_reply_header(request, "Content-Disposition", "attachment; filename=\"recording.sonde\"");
    http_reply_stream(request, FETCH_TRACE_TYPE,
                      (HttpStream){sizeof download.header + extent.end - extent.oldest, read_body,
                                   g_free, g_memdup2(&download, sizeof download)});
}

void trace_route(HttpServer *server, TraceFeed *feed)
{
    http_server_route(server, (HttpRoute){TRACE_ROUTE_PATH, .claimed_type = FETCH_TRACE_TYPE,
                                          .handle = serve, .context = feed});
}
