/* What `sonde web` and `sonde record --listen` both serve: the page, and reports under /api/. */
#pragma once

#include "cli/sources.h"
#include "cli/verbs.h"
#include "server/http.h"

#include <pthread.h>

/* Where the reports come from. */
typedef struct {
    const Invocation *invocation; /* its options say where source code and tools are */
    char *const *names;           /* of the sources, for suggested commands; they end in NULL */
    bool is_live;                 /* the recording grows until it has its end */

    /* Held for all of a request. Whoever else touches the sources must take it too. */
    pthread_mutex_t lock;
    /* Called under the lock, once for each request. The result stays the lender's. */
    Sources *(*lend)(void *context, GError **error);
    void *context;
} WebSource;

/* As http_server_open(), with --listen, --no-auth, --allow-host and $SONDE_TOKEN. */
HttpServer *web_open(const Settings *settings, GError **error);

/* `source` must outlast the server. Call progress_line_disable() before it makes a report. */
void web_route(HttpServer *server, WebSource *source);
