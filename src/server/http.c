#include "server/http.h"

#include "base/error.h"
#include "base/vec.h"
#include "server/http_access.h"
#include "server/http_request.h"

#include <stdatomic.h>

enum {
    MAX_CONNECTIONS = 256,
    MAX_REQUEST_BYTES = 128 << 10, /* its line and headers */
    IDLE_TIMEOUT_S = 60,
    STACK_BYTES = 8 << 20, /* reports get what they have on the command line */
};

struct HttpServer {
    HttpSocket listener;
    HttpAccess access;
    char *url;
    VEC(HttpRoute) routes;
    struct MHD_Daemon *daemon;
    atomic_int busy_count;
};

HttpServer *http_server_open(const HttpOptions *options, GError **error)
{
    g_autoptr(HttpServer) server = g_new0(HttpServer, 1);
    if (!http_socket_open(&server->listener, options->address, error) ||
        !http_access_init(&server->access, options, &server->listener, error) ||
        !libmicrohttpd_load(error))
        return NULL;
    const char *token = server->access.token;
    g_autofree char *escaped = token ? g_uri_escape_string(token, NULL, FALSE) : NULL;
    server->url =
        g_strconcat("http://", server->listener.authority, token ? "/?token=" : "/", escaped, NULL);
    return g_steal_pointer(&server);
}

void http_server_route(HttpServer *server, HttpRoute route)
{
    g_assert(!server->daemon);
    vec_push(&server->routes, route);
}

static const HttpRoute *find_route(const HttpServer *server, const HttpRequest *request)
{
    const char *path = request->path, *accepted = http_request_header(request, "Accept");
    vec_each (route, &server->routes) {
        if (accepted && route->claimed_type && g_str_has_prefix(accepted, route->claimed_type))
            return route;
    }
    vec_each (route, &server->routes) {
        if (route->is_prefix ? g_str_has_prefix(path, route->path) : g_str_equal(path, route->path))
            return route;
    }
    return NULL;
}

static bool is_served(const char *method)
{
    return g_str_equal(method, "GET") || g_str_equal(method, "HEAD");
}

static void dispatch(const HttpServer *server, HttpRequest *request, const char *method)
{
    const HttpRoute *route = find_route(server, request);
    if (!http_access_admit(&server->access, request, route && route->is_public))
        return;
    if (!route) {
        http_reply_text(request, HTTP_NOT_FOUND, "There is nothing at this path.");
    } else if (!is_served(method)) {
        http_reply_header(request, "Allow", "GET, HEAD");
        http_reply_text(request, HTTP_METHOD_NOT_ALLOWED, "Only GET and HEAD are served.");
    } else {
        /* The time that a handler takes is not the client's idleness. */
        mhd.set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
        route->handle(route->context, request);
        mhd.set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                  (unsigned)IDLE_TIMEOUT_S);
    }
}

/* The first call comes with the headers. A reply to that would close the connection, which is right
 * only for a request that has a body. */
static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version G_GNUC_UNUSED,
                              const char *body G_GNUC_UNUSED, size_t *body_size, void **state)
{
    HttpServer *server = context;
    if (!*state) {
        *state = server;
        server->busy_count++;
        if (is_served(method))
            return MHD_YES;
    }
    if (*body_size) {
        *body_size = 0;
        return MHD_YES;
    }
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    HttpRequest request = {connection, path, headers, MHD_NO};
    dispatch(server, &request, method);
    return request.result;
}

static void end_request(void *context, struct MHD_Connection *connection G_GNUC_UNUSED,
                        void **state, enum MHD_RequestTerminationCode how G_GNUC_UNUSED)
{
    HttpServer *server = context;
    if (g_steal_pointer(state))
        server->busy_count--;
}

bool http_server_start(HttpServer *server, GError **error)
{
    // clang-format off
    server->daemon = mhd.start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC,
        0, NULL, NULL, answer, server,
        MHD_OPTION_LISTEN_SOCKET, server->listener.fd,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)MAX_REQUEST_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
        MHD_OPTION_NOTIFY_COMPLETED, end_request, server,
        MHD_OPTION_END);
    // clang-format on
    server->listener.fd = -1; /* the library closes it, after a failure too */
    return server->daemon || error_set_errno(error, "cannot start the server");
}

const char *http_server_url(const HttpServer *server)
{
    return server->url;
}

int http_server_socket(const HttpServer *server)
{
    return server->listener.fd;
}

void http_server_drain(HttpServer *server, int timeout_ms)
{
    for (int waited_ms = 0; server->busy_count && waited_ms < timeout_ms; waited_ms++)
        g_usleep(G_TIME_SPAN_MILLISECOND);
}

void http_server_free(HttpServer *server)
{
    if (server->daemon)
        mhd.stop_daemon(server->daemon);
    http_socket_close(&server->listener);
    http_access_clear(&server->access);
    vec_clear(&server->routes);
    g_free(server->url);
    g_free(server);
}
