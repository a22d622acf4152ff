#include "cli/web_export.h"

#include "cli/run_report.h"
#include "cli/source_group.h"
#include "server/fetch.h"
#include "server/trace_route.h"

#include <fcntl.h>

static bool write_profile(const WebSource *source, FILE *out, GError **error)
{
    Settings settings = options_defaults();
    ReportRequest request = {verbs_find("proto"), &settings, .names = source->names, .out = out};
    Sources *sources = source->lend(source->context, error);
    return sources && run_report_on(sources, &request, error);
}

static void serve_profile(void *context, HttpRequest *request)
{
    WebSource *source = context;
    g_autoptr(GError) error = NULL;
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    pthread_mutex_lock(&source->lock);
    bool is_made = out && write_profile(source, out, &error);
    pthread_mutex_unlock(&source->lock);
    if (out && fclose(out) == 0 && is_made) {
        http_reply(request, HTTP_OK, "application/octet-stream",
                   g_bytes_new_with_free_func(bytes, size, free, bytes));
        return;
    }
    free(bytes);
    http_reply_text(request, HTTP_UNPROCESSABLE, "%s", error ? error->message : "out of memory");
}

TraceFeed *web_export_route(HttpServer *server, WebSource *source)
{
    const SourceOptions *options = &source->invocation->settings.source;
    bool is_one_trace = !source->names[1] && !options->bases.count && !options->diff_bases.count &&
                        source_file_has_magic(source->names[0], TRACE_MAGIC);
    int fd = is_one_trace ? open(source->names[0], O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        http_server_route(server, (HttpRoute){TRACE_ROUTE_PATH, .claimed_type = FETCH_TRACE_TYPE,
                                              .handle = serve_profile, .context = source});
        return NULL;
    }
    TraceFeed *feed = trace_feed_new(fd);
    trace_feed_end(feed);
    trace_route(server, feed);
    return feed;
}
