/* An HTTP server that lets in only who knows its token, and only under its own names.
 *
 * Each connection has a thread, so a handler may wait, and several run at once. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_METHOD_NOT_ALLOWED = 405,
    HTTP_UNPROCESSABLE = 422,
    HTTP_INTERNAL_ERROR = 500,
};

typedef struct {
    const char *address; /* HOST:PORT, :PORT or PORT. Without a host, loopback; port 0 is any */
    bool is_open;        /* ask for no token */
    const char *token;   /* NULL for a random one */
    const char *const *other_hosts; /* further names under which it may be reached */
    size_t other_host_count;
} HttpOptions;

typedef struct HttpServer HttpServer;
typedef struct HttpRequest HttpRequest;

/* Must reply, once, before it returns. */
typedef void (*HttpHandler)(void *context, HttpRequest *request);

typedef struct {
    const char *path;
    bool is_prefix; /* it takes every path that begins so, and that no earlier route has */
    bool is_public; /* it holds nothing of the user's, and needs no token */
    HttpHandler handle;
    void *context;
    /* If set, it also takes a request for any path whose Accept header begins with this. */
    const char *claimed_type;
} HttpRoute;

/* Takes the port, and starts no thread: the process may still fork. The socket closes on exec. */
HttpServer *http_server_open(const HttpOptions *options, GError **error);

/* Only before the start. It serves GET and HEAD. */
void http_server_route(HttpServer *server, HttpRoute route);

/* Its threads inherit the caller's signal mask. */
bool http_server_start(HttpServer *server, GError **error);

/* Of the front page, with the token. */
const char *http_server_url(const HttpServer *server);

/* The listening socket, for a process that closes all its other descriptors. */
int http_server_socket(const HttpServer *server);

/* Waits until no answer is on its way, or for this long. */
void http_server_drain(HttpServer *server, int timeout_ms);

/* Breaks all connections, and waits for the handlers to return. */
void http_server_free(HttpServer *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpServer, http_server_free)

/* The text of a request is decoded, and lasts until its handler returns. */
const char *http_request_path(const HttpRequest *request);

/* These two give NULL if there is none. */
const char *http_request_header(const HttpRequest *request, const char *name);
const char *http_request_argument(const HttpRequest *request, const char *name);

typedef struct {
    const char *name;
    const char *value; /* NULL without an equals sign */
} HttpArgument;

/* All of them, in order, as a GArray of HttpArgument. */
GArray *http_request_arguments(const HttpRequest *request);

/* Whether the client has gone, or the server is being freed. A handler that waits should ask. */
bool http_request_is_abandoned(const HttpRequest *request);

/* Adds a header to the reply that follows. */
void http_reply_header(HttpRequest *request, const char *name, const char *value);

/* Takes over the reference to `body`. */
void http_reply(HttpRequest *request, unsigned status, const char *type, GBytes *body);

/* A line of plain text. */
void http_reply_text(HttpRequest *request, unsigned status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* A body that is read as the client takes it, after the handler has returned. */
typedef struct {
    uint64_t size_bytes;
    /* Gives at least one byte, or else breaks the connection. */
    size_t (*read)(void *context, uint64_t offset, void *buffer, size_t size);
    void (*free)(void *context); /* may be NULL */
    void *context;
} HttpStream;

void http_reply_stream(HttpRequest *request, const char *type, HttpStream stream);
