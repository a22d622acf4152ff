#include "cli/web.h"

#include "base/error.h"
#include "cli/web_query.h"
#include "cli/web_status.h"
#include "report/json.h"
#include "server/fetch.h"
#include "server/pages.h"

#define API_PATH "/api/"

enum {
    MAX_BATCH_QUERIES = 16
};

HttpServer *web_open(const Settings *settings, GError **error)
{
    const ServeOptions *serve = &settings->serve;
    g_autofree char *token = fetch_token();
    HttpOptions options = {serve->address ? serve->address : ":", serve->is_open, token,
                           serve->hosts.items, serve->hosts.count};
    return http_server_open(&options, error);
}

/* Takes over the reference to `value`. */
static void append_json(GString *body, json_t *value)
{
    char *text = json_dumps(value, JSON_COMPACT);
    g_string_append(body, text);
    free(text);
    json_decref(value);
}

static void append_member(GString *body, const char *key, const char *text)
{
    append_json(body, json_pack("{so}", key, json_text(text)));
}

static void reply_json(HttpRequest *request, unsigned status, GString *body)
{
    http_reply(request, status, pages_type("json"),
               g_string_free_to_bytes(g_string_append_c(body, '\n')));
}

static void reply_error(HttpRequest *request, const GError *error)
{
    GString *body = g_string_new(NULL);
    append_member(body, "error", error->message);
    reply_json(request,
               g_error_matches(error, SONDE_ERROR, SONDE_ERROR_USAGE)       ? HTTP_BAD_REQUEST
               : g_error_matches(error, SONDE_ERROR, SONDE_ERROR_NOT_FOUND) ? HTTP_NOT_FOUND
                                                                            : HTTP_UNPROCESSABLE,
               body);
}

/* `text` is VERB or VERB?OPTIONS, as it would follow /api/. */
static void append_result(GString *body, const WebSource *source, Sources *sources,
                          const char *text)
{
    g_autoptr(GError) error = NULL;
    g_auto(WebAnswer) answer = {0};
    if (!web_query_run_text(source, sources, text, &answer, &error)) {
        append_member(body, "error", error->message);
        return;
    }
    const char *report = g_bytes_get_data(answer.body, NULL) ?: "";
    if (g_str_equal(answer.format, "json"))
        g_string_append_c(g_string_append(g_string_append(body, "{\"result\":"), report), '}');
    else
        append_member(body, "text", report);
}

static bool serve_batch(const WebSource *source, Sources *sources, HttpRequest *request,
                        GError **error)
{
    g_autoptr(GArray) arguments = http_request_arguments(request);
    g_autoptr(GString) body = g_string_new("{\"status\":");
    append_json(body, web_status(source, sources));
    g_string_append(body, ",\"results\":[");
    for (guint i = 0, count = 0; i < arguments->len; i++) {
        HttpArgument argument = g_array_index(arguments, HttpArgument, i);
        if (g_str_equal(argument.name, "token"))
            continue;
        if (!g_str_equal(argument.name, "q") || !argument.value || count == MAX_BATCH_QUERIES)
            return error_set_usage(error, "a batch is up to %d arguments q=VERB?OPTIONS",
                                   MAX_BATCH_QUERIES);
        g_string_append(body, count++ ? "," : "");
        append_result(body, source, sources, argument.value);
    }
    reply_json(request, HTTP_OK, g_string_append(g_steal_pointer(&body), "]}"));
    return true;
}

static bool serve_locked(const WebSource *source, HttpRequest *request, GError **error)
{
    /* It may have waited its turn for long. */
    if (http_request_is_abandoned(request))
        return error_set(error, "the connection was closed");
    Sources *sources = source->lend(source->context, error);
    if (!sources)
        return false;

    const char *name = http_request_path(request) + strlen(API_PATH);
    if (g_str_equal(name, "batch"))
        return serve_batch(source, sources, request, error);
    if (g_str_equal(name, "status")) {
        GString *body = g_string_new(NULL);
        append_json(body, web_status(source, sources));
        reply_json(request, HTTP_OK, body);
        return true;
    }

    g_autoptr(GArray) arguments = http_request_arguments(request);
    g_auto(WebAnswer) answer = {0};
    if (!web_query_run(source, sources, name, arguments, &answer, error))
        return false;
    http_reply(request, HTTP_OK, pages_type(answer.format), g_steal_pointer(&answer.body));
    return true;
}

static void serve(void *context, HttpRequest *request)
{
    WebSource *source = context;
    g_autoptr(GError) error = NULL;
    pthread_mutex_lock(&source->lock);
    bool has_replied = serve_locked(source, request, &error);
    pthread_mutex_unlock(&source->lock);
    if (!has_replied)
        reply_error(request, error);
}

void web_route(HttpServer *server, WebSource *source)
{
    pages_route(server);
    http_server_route(server,
                      (HttpRoute){API_PATH, .is_prefix = true, .handle = serve, .context = source});
}
