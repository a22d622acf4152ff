/* The routes that scrapers know: /debug/pprof/ as Go's net/http/pprof has it, and /metrics. */
#pragma once

#include "live/trace_feed.h"
#include "server/http.h"

typedef struct Scrape Scrape;

/* Adds the routes to a server that has not started. It starts a thread, so call it after any fork.
 * Free the server first, then this, then the feed. */
Scrape *scrape_new(HttpServer *server, TraceFeed *feed, int64_t unix_lead_ns, GError **error);
void scrape_free(Scrape *scrape);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scrape, scrape_free)
