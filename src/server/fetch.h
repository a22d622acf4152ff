/* Fetches profiles over HTTP, as from Go's net/http/pprof, and traces from Sonde's own servers.
 *
 * A URL with no path does not say which kind of server it names. So the request is for Go's CPU
 * profile, and says that a trace is welcome, which only our servers understand. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define FETCH_TRACE_TYPE "application/vnd.sonde.trace"
#define FETCH_CHALLENGE "Bearer realm=\"sonde\""

/* Text may be NULL. */
typedef struct {
    int64_t seconds_ns; /* how long a profile to ask for; 0 leaves that to the URL */
    int64_t timeout_ns; /* 0 for one that suits the length of the profile */
    size_t limit_bytes;
    const char *tls_cert;
    const char *tls_key;
    const char *tls_ca;
} FetchOptions;

/* Whether `name` has the form of a URL, or of HOST:PORT with or without a path. */
bool fetch_is_url(const char *name);

/* For messages: `name` with any password of a URL hidden, and without its token. For any thread.
 * The result is never freed. */
const char *fetch_shown_name(const char *name);

/* $SONDE_TOKEN without the space around it, for g_free(), or NULL if that leaves nothing. */
char *fetch_token(void);

/* Fetches all at the same time, so that they show the same moment. Sets each of `bodies`, or fails
 * with the first that does, and names it.
 *
 * $SONDE_TOKEN is sent only to a server that the URL itself names, and that has asked for it with
 * FETCH_CHALLENGE. */
bool fetch_all(const char *const *urls, size_t count, const FetchOptions *options, GBytes **bodies,
               GError **error);
