/* The socket on which a server listens. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int fd;
    bool is_loopback;
    char *host;      /* as it was asked for */
    char *authority; /* HOST:PORT, as a browser on this machine reaches it */
} HttpSocket;

/* `address` is as in HttpOptions. */
bool http_socket_open(HttpSocket *listener, const char *address, GError **error);
void http_socket_close(HttpSocket *listener);

/* Takes the host out of HOST, HOST:PORT or [IPV6]:PORT, for g_free(), or gives NULL if the text has
 * another form. *port is then the rest of the text, which is digits or nothing. */
char *http_split_authority(const char *authority, const char **port);

typedef enum {
    HOST_NAME,
    HOST_LOOPBACK, /* the others are numeric addresses */
    HOST_ANY,
    HOST_ADDRESS,
} HostKind;

HostKind http_host_kind(const char *host);
