#include "cli/web_export.h"

#include "cli/run_report.h"
#include "cli/source_group.h"
#include "server/fetch.h"
#include "server/trace_route.h"

#include <fcntl.h>

static void serve_profile(void *context, HttpRequest *request)
{
    WebSource *source = context;
    g_autoptr(GError) error = NULL;
    Settings settings = options_defaults();
    ReportRequest proto = {verbs_find("proto"), &settings, .names = source->names};
    pthread_mutex_lock(&source->lock);
    Sources *sources = source->lend(source->context, &error);
    GBytes *body = sources ? run_report_in_memory(sources, proto, &error) : NULL;
    pthread_mutex_unlock(&source->lock);
    if (body)
        http_reply(request, HTTP_OK, "application/octet-stream", body);
    else
        http_reply_text(request, HTTP_UNPROCESSABLE, "%s", error->message);
}

TraceFeed *web_export_route(HttpServer *server, WebSource *source)
{
    const SourceOptions *options = &source->invocation->settings.source;
    char *const *names = sources_skip_binary(source->names);
    bool is_one_trace = !names[1] && !options->bases.count && !options->diff_bases.count &&
                        source_file_has_magic(names[0], TRACE_MAGIC);
    int fd = is_one_trace ? open(names[0], O_RDONLY | O_CLOEXEC) : -1;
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
