/* The verb that serves saved sources to a browser. */
#include "base/error.h"
#include "cli/progress_line.h"
#include "cli/run_report.h"
#include "cli/source_group.h"
#include "cli/streams.h"
#include "cli/web_export.h"

#include <semaphore.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONG_TRACE_BYTES = 1 << 20
};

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

static Sources *lend(void *place, GError **error)
{
    Sources *sources = *(Sources **)place;
    if (!sources)
        error_set(error, "the trace could not be read");
    return sources;
}

static sem_t stops;

static void stop(int number G_GNUC_UNUSED)
{
    sem_post(&stops);
}

static bool begin_serving(HttpServer *server, const Settings *settings, GError **error)
{
    /* A mask would be inherited by the tools that reports run. A second signal does not wait for a
     * long report, or for the reading. */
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
    return true;
}

static bool is_long_trace(const char *name)
{
    struct stat status;
    return source_file_has_magic(name, TRACE_MAGIC) && stat(name, &status) == 0 &&
           status.st_size >= LONG_TRACE_BYTES;
}

/* A long trace is read while the browser starts and fetches the page, whose queries wait for the
 * lock. Anything else is read first, so that a mistake opens no browser. */
static bool read_and_serve(HttpServer *server, WebSource *source, Sources **sources, GError **error)
{
    const Settings *settings = &source->invocation->settings;
    bool serves_first = is_long_trace(source->names[0]);
    pthread_mutex_lock(&source->lock);
    if (!serves_first || begin_serving(server, settings, error))
        *sources = sources_open(source->names, &settings->source, error);
    progress_line_disable();
    pthread_mutex_unlock(&source->lock);
    return *sources && (serves_first || begin_serving(server, settings, error));
}

static bool run_web(const Invocation *invocation, int *status G_GNUC_UNUSED, GError **error)
{
    /* The port comes first, as reading may take long. */
    HttpServer *server = web_open(&invocation->settings, error);
    if (!server)
        return false;
    g_autoptr(Sources) sources = NULL;
    WebSource source = {invocation, run_report_names(invocation, 0),
                        .lock = PTHREAD_MUTEX_INITIALIZER, .lend = lend, .context = &sources};
    web_route(server, &source);
    G_GNUC_UNUSED g_autoptr(TraceFeed) feed = web_export_route(server, &source);
    bool is_serving = read_and_serve(server, &source, &sources, error);
    while (is_serving && sem_wait(&stops) != 0)
        continue;
    http_server_free(server);
    return is_serving;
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
