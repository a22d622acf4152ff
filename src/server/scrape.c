#include "server/scrape.h"

#include "base/error.h"
#include "base/units.h"
#include "formats/pprof.h"
#include "live/follower.h"
#include "server/metrics.h"

#define PREFIX "/debug/pprof/"
#define PLAIN_TEXT "text/plain; charset=utf-8"

enum {
    DEFAULT_CPU_SECONDS = 30,
    MAX_SECONDS = 24 * 60 * 60,
};

struct Scrape {
    Follower *follower;
};

typedef struct {
    const char *name;
    Measure measure;
    const char *description;
} Kind;

static const Kind KINDS[] = {
    {"allocs", MEASURE_ALLOC_SPACE, "all that has been allocated"},
    {"block", MEASURE_WAIT, "all time that threads have spent off the CPU"},
    {"heap", MEASURE_INUSE_SPACE, "the blocks that are live now"},
    {"profile", MEASURE_CPU, "CPU time in the next 30 seconds"},
};

static bool is_abandoned(void *request)
{
    return http_request_is_abandoned(request);
}

static Patience patience_of(HttpRequest *request)
{
    return (Patience){is_abandoned, request};
}

/* pprof shows the text of an error only if it has this header. */
static void refuse(HttpRequest *request, unsigned status, const char *message)
{
    http_reply_header(request, "X-Go-Pprof", "1");
    http_reply_text(request, status, "%s", message);
}

/* Gives 0 for a cumulative profile. As in Go, the CPU's takes nonsense for the default. */
static bool parse_seconds(const HttpRequest *request, const Kind *kind, int64_t *seconds,
                          GError **error)
{
    const char *text = http_request_argument(request, "seconds");
    bool is_given = text && *text;
    gint64 number = 0;
    if (is_given)
        g_ascii_string_to_signed(text, 10, 1, G_MAXINT64, &number, NULL);
    *seconds = !number && kind->measure == MEASURE_CPU ? DEFAULT_CPU_SECONDS : number;
    if (is_given && !*seconds)
        return error_set(error, "invalid value for \"seconds\" - must be a positive integer");
    return *seconds <= MAX_SECONDS ||
           error_set(error, "\"seconds\" may be at most %d", MAX_SECONDS);
}

static bool check_debug(const HttpRequest *request, const Kind *kind, GError **error)
{
    const char *text = http_request_argument(request, "debug");
    if (kind->measure == MEASURE_CPU || !text || !g_ascii_strtoll(text, NULL, 10))
        return true;
    return error_set(
        error, "there is no text form: leave out \"debug\", and read it with `sonde top URL`");
}

static void follow_go(Profile *profile, const Kind *kind, bool is_cumulative)
{
    if (kind->measure == MEASURE_CPU)
        return;
    profile->start_unix_ns += profile->duration_ns;
    if (is_cumulative)
        profile->duration_ns = 0;
    if (kind->measure == MEASURE_WAIT)
        window_name_as_block(profile);
}

static void reply_profile(HttpRequest *request, const Profile *profile, const char *name,
                          bool is_delta)
{
    char *bytes;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);
    if (!out) {
        refuse(request, HTTP_INTERNAL_ERROR, "out of memory");
        return;
    }
    pprof_write(profile, out);
    fclose(out);
    g_autofree char *disposition =
        g_strdup_printf("attachment; filename=\"%s%s\"", name, is_delta ? "-delta" : "");
    http_reply_header(request, "Content-Disposition", disposition);
    http_reply(request, HTTP_OK, "application/octet-stream", g_bytes_new_take(bytes, size));
}

static void serve_profile(const Scrape *scrape, HttpRequest *request, const Kind *kind)
{
    g_autoptr(GError) error = NULL;
    int64_t seconds;
    if (!parse_seconds(request, kind, &seconds, &error) || !check_debug(request, kind, &error)) {
        refuse(request, HTTP_BAD_REQUEST, error->message);
        return;
    }
    Patience patience = patience_of(request);
    Window *window = follower_open(scrape->follower, kind->measure, 0, seconds * NS_PER_SECOND,
                                   patience, &error);
    g_autoptr(Profile) profile =
        window ? follower_collect(scrape->follower, window, patience, &error) : NULL;
    if (!profile) {
        refuse(request, HTTP_INTERNAL_ERROR, error->message);
        return;
    }
    follow_go(profile, kind, !seconds);
    reply_profile(request, profile, kind->name, seconds && kind->measure != MEASURE_CPU);
}

static void serve_pprof(void *context, HttpRequest *request)
{
    const char *name = http_request_path(request) + strlen(PREFIX);
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++) {
        if (g_str_equal(name, KINDS[i].name)) {
            serve_profile(context, request, &KINDS[i]);
            return;
        }
    }
    refuse(request, HTTP_NOT_FOUND, "Unknown profile");
}

/* Its links pass on the token that it was asked for with. */
static void serve_index(G_GNUC_UNUSED void *context, HttpRequest *request)
{
    const char *token = http_request_argument(request, "token");
    g_autofree char *escaped = g_uri_escape_string(token ? token : "", NULL, FALSE);
    GString *page =
        g_string_new("<!doctype html>\n<title>" PREFIX "</title>\n<h1>" PREFIX "</h1>\n<ul>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++)
        g_string_append_printf(page, "<li><a href=\"" PREFIX "%s%s%s\">%s</a>: %s</li>\n",
                               KINDS[i].name, token ? "?token=" : "", escaped, KINDS[i].name,
                               KINDS[i].description);
    g_string_append(page,
                    "</ul>\n<p>With <code>seconds=N</code>, each covers the next N seconds.</p>\n");
    http_reply(request, HTTP_OK, "text/html; charset=utf-8", g_string_free_to_bytes(page));
}

/* pprof asks only about addresses without a function, and every one of ours has one. */
static void serve_symbol(G_GNUC_UNUSED void *context, HttpRequest *request)
{
    http_reply_text(request, HTTP_OK, "num_symbols: 0");
}

static bool read_state(const Scrape *scrape, HttpRequest *request, FollowerState *state)
{
    g_autoptr(GError) error = NULL;
    if (follower_state(scrape->follower, patience_of(request), state, &error))
        return true;
    refuse(request, HTTP_INTERNAL_ERROR, error->message);
    return false;
}

static void serve_cmdline(void *context, HttpRequest *request)
{
    FollowerState state;
    if (!read_state(context, request, &state))
        return;
    const char *command = state.vitals.settings.command;
    g_auto(GStrv) words = NULL;
    GString *packed = g_string_new(g_shell_parse_argv(command, NULL, &words, NULL) ? "" : command);
    for (size_t i = 0; words && words[i]; i++) {
        if (i)
            g_string_append_c(packed, '\0');
        g_string_append(packed, words[i]);
    }
    http_reply(request, HTTP_OK, PLAIN_TEXT, g_string_free_to_bytes(packed));
}

static void serve_metrics(void *context, HttpRequest *request)
{
    FollowerState state;
    if (read_state(context, request, &state))
        http_reply(request, HTTP_OK, METRICS_TYPE, metrics_text(&state));
}

Scrape *scrape_new(HttpServer *server, TraceFeed *feed, int64_t unix_lead_ns, GError **error)
{
    static const HttpRoute ROUTES[] = {
        {"/metrics", .handle = serve_metrics},
        {"/debug/pprof", .handle = serve_index},
        {PREFIX, .handle = serve_index},
        {PREFIX "cmdline", .handle = serve_cmdline},
        {PREFIX "symbol", .handle = serve_symbol},
        {PREFIX, .is_prefix = true, .handle = serve_pprof},
    };
    Follower *follower = follower_new(feed, unix_lead_ns, error);
    if (!follower)
        return NULL;
    Scrape *scrape = g_new(Scrape, 1);
    scrape->follower = follower;
    for (size_t i = 0; i < G_N_ELEMENTS(ROUTES); i++) {
        HttpRoute route = ROUTES[i];
        route.context = scrape;
        http_server_route(server, route);
    }
    return scrape;
}

void scrape_free(Scrape *scrape)
{
    follower_free(scrape->follower);
    g_free(scrape);
}
