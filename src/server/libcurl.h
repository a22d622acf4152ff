/* libcurl, loaded when it is first needed. It brings thirty libraries with it, which would add
 * 10 ms to the 2.5 ms that every command takes to start. */
#pragma once

#include <curl/curl.h>
#include <glib.h>
#include <stdbool.h>

// clang-format off
#define LIBCURL_FUNCTIONS(X) \
    X(easy_cleanup) X(easy_getinfo) X(easy_header) X(easy_init) X(easy_perform) \
    X(easy_setopt) X(easy_strerror) X(free) X(global_init) X(multi_add_handle) \
    X(multi_cleanup) X(multi_info_read) X(multi_init) X(multi_perform) \
    X(multi_poll) X(multi_remove_handle) X(multi_strerror) \
    X(slist_append) X(slist_free_all) X(url) \
    X(url_cleanup) X(url_get) X(url_set) X(url_strerror)
// clang-format on

/* Each has the name of libcurl's function, less `curl_`. */
typedef struct {
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} Libcurl;

extern Libcurl libcurl;

/* Fills `libcurl` and initialises the library, once. For one thread at a time. */
bool libcurl_load(GError **error);

/* Paths of PEM files. Each may be NULL. */
typedef struct {
    const char *cert;
    const char *key;
    const char *ca;
} TlsFiles;

/* Says how to reach `host`: with these files, and past any proxy if it is this machine. */
void libcurl_set_route(CURL *handle, const char *host, TlsFiles tls);
