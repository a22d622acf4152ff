#include "server/http_socket.h"

#include "base/error.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <unistd.h>

#define LOOPBACK "127.0.0.1"

static bool is_digits(const char *text)
{
    return !text[strspn(text, "0123456789")];
}

char *http_split_authority(const char *authority, const char **port)
{
    bool is_bracketed = *authority == '[';
    const char *host = authority + is_bracketed;
    const char *end = strchrnul(host, is_bracketed ? ']' : ':');
    const char *rest = end + (is_bracketed && *end);
    if ((is_bracketed && !*end) || (*rest && (*rest != ':' || !is_digits(rest + 1))))
        return NULL;
    *port = rest + (*rest == ':');
    return g_strndup(host, (size_t)(end - host));
}

HostKind http_host_kind(const char *host)
{
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1)
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET ? HOST_LOOPBACK
               : four.s_addr                                            ? HOST_ADDRESS
                                                                        : HOST_ANY;
    if (inet_pton(AF_INET6, host, &six) == 1)
        return IN6_IS_ADDR_LOOPBACK(&six)      ? HOST_LOOPBACK
               : IN6_IS_ADDR_UNSPECIFIED(&six) ? HOST_ANY
                                               : HOST_ADDRESS;
    return HOST_NAME;
}

static bool listen_at(HttpSocket *listener, const struct addrinfo *place)
{
    listener->fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (listener->fd < 0 ||
        setsockopt(listener->fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener->fd, place->ai_addr, place->ai_addrlen) != 0 ||
        listen(listener->fd, SOMAXCONN) != 0 ||
        getsockname(listener->fd, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;

    HostKind kind = http_host_kind(host);
    listener->is_loopback = kind == HOST_LOOPBACK;
    const char *shown = kind != HOST_ANY               ? listener->host
                        : place->ai_family == AF_INET6 ? "::1"
                                                       : LOOPBACK;
    listener->authority = strchr(shown, ':') ? g_strdup_printf("[%s]:%s", shown, port)
                                             : g_strdup_printf("%s:%s", shown, port);
    return true;
}

bool http_socket_open(HttpSocket *listener, const char *address, GError **error)
{
    const char *port = address;
    g_autofree char *host =
        is_digits(address) ? g_strdup("") : http_split_authority(address, &port);
    *listener = (HttpSocket){.fd = -1};
    if (!host || (*port ? !g_ascii_string_to_unsigned(port, 10, 0, G_MAXUINT16, NULL, NULL)
                        : !g_str_has_suffix(address, ":")))
        return error_set_usage(error, "'%s' is not HOST:PORT, such as localhost:8080 or :0",
                               address);
    listener->host = g_strdup(*host ? host : LOOPBACK);

    /* Every client tries this address for localhost, and not every one tries ::1. */
    const char *name = g_str_equal(listener->host, "localhost") ? LOOPBACK : listener->host;
    struct addrinfo *places = NULL;
    int status = getaddrinfo(name, *port ? port : "0",
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (status)
        return error_set(error, "cannot listen on %s: %s", address, gai_strerror(status));
    bool is_open =
        listen_at(listener, places) || error_set_errno(error, "cannot listen on %s", address);
    freeaddrinfo(places);
    return is_open;
}

void http_socket_close(HttpSocket *listener)
{
    if (listener->fd >= 0)
        close(listener->fd);
    g_free(listener->host);
    g_free(listener->authority);
}
