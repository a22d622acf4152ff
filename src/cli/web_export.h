/* Lets the URL of `sonde web` be the source of another report. */
#pragma once

#include "cli/web.h"
#include "live/trace_feed.h"

/* Serves /trace. That is the only source itself, if it is a trace in a file; the result is then its
 * feed. Otherwise it is what `proto` makes of the sources, and the result is NULL. The feed and
 * `source` must outlast the server. */
TraceFeed *web_export_route(HttpServer *server, WebSource *source);
