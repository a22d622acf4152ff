/* /trace: the recording so far, as a file that every report can read. */
#pragma once

#include "live/trace_feed.h"
#include "server/http.h"

#define TRACE_ROUTE_PATH "/trace"

/* It also answers a report that was given the server's bare URL. `feed` must outlast the server. */
void trace_route(HttpServer *server, TraceFeed *feed);
