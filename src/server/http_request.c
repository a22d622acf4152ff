#include "server/http_request.h"

#include <poll.h>

const char *http_request_path(const HttpRequest *request)
{
    return request->path;
}

const char *http_request_header(const HttpRequest *request, const char *name)
{
    return mhd.lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *http_request_argument(const HttpRequest *request, const char *name)
{
    return mhd.lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

static enum MHD_Result add_argument(void *arguments, enum MHD_ValueKind kind G_GNUC_UNUSED,
                                    const char *name, const char *value)
{
    g_array_append_vals(arguments, &(HttpArgument){name, value}, 1);
    return MHD_YES;
}

GArray *http_request_arguments(const HttpRequest *request)
{
    GArray *arguments = g_array_new(FALSE, FALSE, sizeof(HttpArgument));
    mhd.get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_argument, arguments);
    return arguments;
}

bool http_request_is_abandoned(const HttpRequest *request)
{
    int fd =
        mhd.get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return poll(&(struct pollfd){fd, POLLRDHUP, 0}, 1, 0) > 0;
}

void http_reply_header(HttpRequest *request, const char *name, const char *value)
{
    g_ptr_array_add(request->headers, g_strdup(name));
    g_ptr_array_add(request->headers, g_strdup(value));
}

static void queue(HttpRequest *request, unsigned status, const char *type,
                  struct MHD_Response *response)
{
    if (!response)
        g_error("out of memory");
    mhd.add_response_header(response, "Content-Type", type);
    mhd.add_response_header(response, "X-Content-Type-Options", "nosniff");
    mhd.add_response_header(response, "Cache-Control", "no-store");
    mhd.add_response_header(response, "Referrer-Policy", "no-referrer");
    mhd.add_response_header(response, "Content-Security-Policy",
                            "default-src 'self'; base-uri 'none'; form-action 'none'; "
                            "frame-ancestors 'none'");
    for (guint i = 0; i < request->headers->len; i += 2)
        mhd.add_response_header(response, request->headers->pdata[i],
                                request->headers->pdata[i + 1]);
    request->result = mhd.queue_response(request->connection, status, response);
    mhd.destroy_response(response);
}

static void free_body(void *body)
{
    g_bytes_unref(body);
}

void http_reply(HttpRequest *request, unsigned status, const char *type, GBytes *body)
{
    size_t size = 0;
    void *bytes = (void *)g_bytes_get_data(body, &size);
    queue(request, status, type,
          mhd.create_response_from_buffer_with_free_callback_cls(size, bytes, free_body, body));
}

void http_reply_text(HttpRequest *request, unsigned status, const char *format, ...)
{
    GString *line = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, format);
    g_string_vprintf(line, format, arguments);
    va_end(arguments);
    http_reply(request, status, "text/plain; charset=utf-8",
               g_string_free_to_bytes(g_string_append_c(line, '\n')));
}

static ssize_t read_stream(void *context, uint64_t offset, char *buffer, size_t size)
{
    const HttpStream *stream = context;
    size_t count = stream->read(stream->context, offset, buffer, size);
    return count ? (ssize_t)count : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void free_stream(void *context)
{
    g_autofree HttpStream *stream = context;
    if (stream->free)
        stream->free(stream->context);
}

void http_reply_stream(HttpRequest *request, const char *type, HttpStream stream)
{
    enum {
        BLOCK_BYTES = 256 << 10
    };
    queue(request, HTTP_OK, type,
          mhd.create_response_from_callback(stream.size_bytes, BLOCK_BYTES, read_stream,
                                            g_memdup2(&stream, sizeof stream), free_stream));
}
