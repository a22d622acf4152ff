/* Who may ask a server.
 *
 * The token keeps out other users and machines. The check of Host keeps out a page whose own name
 * has been made to resolve to us, and that of Origin any other page in the user's browser. Those
 * two hold without a token as well. */
#pragma once

#include "server/http.h"
#include "server/http_socket.h"

typedef struct {
    char *token; /* NULL if none is asked for */
    GPtrArray *host_names;
    bool is_loopback;
} HttpAccess;

bool http_access_init(HttpAccess *access, const HttpOptions *options, const HttpSocket *listener,
                      GError **error);
void http_access_clear(HttpAccess *access);

/* If it returns false, it has replied with the reason. */
bool http_access_admit(const HttpAccess *access, HttpRequest *request, bool is_public);
