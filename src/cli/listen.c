#include "cli/listen.h"

#include "base/error.h"
#include "base/units.h"
#include "channel/stamp.h"
#include "cli/listen_source.h"
#include "cli/progress_line.h"
#include "cli/streams.h"
#include "record/self.h"
#include "report/print.h"
#include "server/scrape.h"
#include "server/trace_route.h"

#include <poll.h>
#include <unistd.h>

static const int64_t UNWATCHED_NS = 180 * NS_PER_SECOND;

enum {
    UPKEEP_MS = 10000
};

typedef struct {
    const Invocation *invocation;
    const char *output_path;
    HttpServer *server;
    int64_t unix_lead_ns; /* as the recording began, and not as the server is started again */
} Service;

static void await(int fd, ListenSource *source)
{
    while (poll(&(struct pollfd){fd, POLLIN, 0}, 1, UPKEEP_MS) <= 0)
        listen_source_release(source, UNWATCHED_NS);
}

/* Nothing is freed at the end: a report may still be running, and nobody is to wait for it. */
static void serve(void *context, SidecarLinks links)
{
    const Service *service = context;
    HttpServer *server = service->server;
    bool has_file =
        links.trace->fd < 0 || g_file_test(service->output_path, G_FILE_TEST_IS_REGULAR);
    char *names[] = {(char *)(has_file ? service->output_path : http_server_url(server)), NULL};
    TraceFeed *feed = trace_feed_follow(links.trace);
    ListenSource source;
    listen_source_init(&source, feed, service->invocation, names);

    progress_line_disable();
    web_route(server, &source.web);
    trace_route(server, feed);
    if (!scrape_new(server, feed, service->unix_lead_ns, NULL) || !http_server_start(server, NULL))
        _exit(EXIT_FAILURE);
    await(links.ended_fd, &source);
    trace_feed_end(feed);
    await(links.quit_fd, &source);
    http_server_drain(server, SIDECAR_GRACE_MS);
    _exit(EXIT_SUCCESS);
}

static bool announce(void *url, G_GNUC_UNUSED const Output *output, G_GNUC_UNUSED GError **error)
{
    streams_tell("serving while it records, at");
    fprintf(stderr, "%s\n", (const char *)url);
    return true;
}

bool listen_open(Listen *listen, const Invocation *invocation, RecordOptions *options,
                 GError **error)
{
    const ServeOptions *wanted = &invocation->settings.serve;
    if (!wanted->address)
        return (!wanted->is_open && !wanted->hosts.count) ||
               error_set_usage(error, "%s needs --listen",
                               wanted->is_open ? "--no-auth" : "--allow-host");

    self_plug_closed_streams();
    g_autoptr(HttpServer) server = web_open(&invocation->settings, error);
    if (!server)
        return false;
    Service service = {invocation, options->output_path, server, stamp_unix_lead_ns()};
    listen->sidecar = sidecar_new(
        (SidecarTask){serve, &service, http_server_socket(server), options->tell}, error);
    if (!listen->sidecar)
        return false;
    listen->url = g_strdup(http_server_url(server));
    record_add_listener(options, sidecar_listener(listen->sidecar));
    record_add_listener(options, (RecordListener){.open = announce, .context = listen->url});
    return true;
}

void listen_close(Listen *listen, const RecordOptions *options)
{
    g_free(listen->url);
    int restart_count = listen->sidecar ? sidecar_finish(listen->sidecar) : 0;
    if (!restart_count)
        return;
    g_autofree char *message =
        g_strdup_printf("the server died %s, and was started again; the recording was not affected",
                        print_plural(restart_count, "time").text);
    options->tell(message);
}
