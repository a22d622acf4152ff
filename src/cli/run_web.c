/* The verb that serves saved sources to a browser. */
#include "cli/run_report.h"
#include "cli/streams.h"
#include "cli/web_export.h"

#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

/* The browser outlives our Ctrl-C. */
static void leave_session(void *context G_GNUC_UNUSED)
{
    setsid();
}

static void open_browser(const char *url)
{
    const char *chosen = g_getenv("BROWSER");
    const char *command[] = {chosen && *chosen ? chosen : "xdg-open", url, NULL};
    g_autoptr(GError) failure = NULL;
    if (!g_spawn_async(NULL, (char **)command, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
                           G_SPAWN_STDERR_TO_DEV_NULL,
                       leave_session, NULL, NULL, &failure)) {
        g_prefix_error(&failure, "open that address in a browser; we could not: ");
        streams_tell(failure->message);
    }
}

static Sources *lend(void *sources, GError **error G_GNUC_UNUSED)
{
    return sources;
}

static sem_t stops;

static void stop(int number G_GNUC_UNUSED)
{
    sem_post(&stops);
}

static bool serve_until_stopped(HttpServer *server, const Settings *settings, GError **error)
{
    /* A mask would be inherited by the tools that reports run. A second signal does not wait for a
     * long report. */
    sem_init(&stops, 0, 0);
    struct sigaction once = {.sa_handler = stop, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    if (!http_server_start(server, error))
        return false;
    streams_tell("serving until Ctrl-C, at");
    fprintf(stderr, "%s\n", http_server_url(server));
    if (!settings->serve.opens_no_browser)
        open_browser(http_server_url(server));
    while (sem_wait(&stops) != 0)
        continue;
    return true;
}

static bool run_web(const Invocation *invocation, int *status G_GNUC_UNUSED, GError **error)
{
    /* The port comes first, as reading may take long. */
    HttpServer *server = web_open(&invocation->settings, error);
    if (!server)
        return false;
    char *const *names = run_report_names(invocation, 0);
    g_autoptr(Sources) sources = sources_open(names, &invocation->settings.source, error);
    WebSource source = {invocation, names, .lock = PTHREAD_MUTEX_INITIALIZER, .lend = lend,
                        .context = sources};
    web_route(server, &source);
    G_GNUC_UNUSED g_autoptr(TraceFeed) feed = web_export_route(server, &source);
    bool has_served = sources && serve_until_stopped(server, &invocation->settings, error);
    http_server_free(server);
    return has_served;
}

const Verb VERB_WEB = {
    .name = "web",
    .purpose = "explore a trace or profile in a browser",
    .details = "It serves a timeline, flame graphs and every report, on loopback and behind a\n"
               "random token. `sonde record --listen` serves the same while it records.",
    .examples = "  sonde web\n"
                "  sonde web --diff-base old.sonde new.sonde\n"
                "  sonde -http=:8080 -no_browser cpu.pb.gz\n",
    .operands = OPERANDS_SOURCE,
    .options = (OPTIONS_OF_STACKS & ~OPTIONS_OUTPUT) | OPTIONS_SERVE | OPTIONS_BROWSER,
    .run = run_web,
};
