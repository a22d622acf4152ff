#include "server/http_access.h"

#include "base/error.h"
#include "server/fetch.h"

#include <sys/random.h>

static char *random_token(GError **error)
{
    uint64_t words[2];
    if (getentropy(words, sizeof words) == 0)
        return g_strdup_printf("%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", words[0],
                               words[1]);
    error_set_errno(error, "cannot make a token");
    return NULL;
}

bool http_access_init(HttpAccess *access, const HttpOptions *options, const HttpSocket *listener,
                      GError **error)
{
    *access = (HttpAccess){.host_names = g_ptr_array_new_with_free_func(g_free),
                           .is_loopback = listener->is_loopback};
    g_ptr_array_add(access->host_names, g_strdup("localhost"));
    g_ptr_array_add(access->host_names, g_strdup(listener->host));
    if (!listener->is_loopback)
        g_ptr_array_add(access->host_names, g_strdup(g_get_host_name()));
    for (size_t i = 0; i < options->other_host_count; i++) {
        const char *port = NULL;
        char *name = http_split_authority(options->other_hosts[i], &port);
        if (!name)
            return error_set_usage(error, "'%s' is not the name of a host",
                                   options->other_hosts[i]);
        g_ptr_array_add(access->host_names, name);
    }
    if (options->is_open)
        return true;
    access->token = options->token ? g_strdup(options->token) : random_token(error);
    return access->token;
}

void http_access_clear(HttpAccess *access)
{
    g_free(access->token);
    g_clear_pointer(&access->host_names, g_ptr_array_unref);
}

/* The port may be any: a tunnel changes it. */
static bool is_our_host(const HttpAccess *access, const char *authority)
{
    const char *port = NULL;
    g_autofree char *host = authority ? http_split_authority(authority, &port) : NULL;
    if (!host)
        return false;
    for (guint i = 0; i < access->host_names->len; i++) {
        if (g_ascii_strcasecmp(host, access->host_names->pdata[i]) == 0)
            return true;
    }
    HostKind kind = http_host_kind(host);
    return kind == HOST_LOOPBACK || (kind != HOST_NAME && !access->is_loopback);
}

/* A browser sends no Origin for an image or a script, but it does say whose page wants it. */
static bool is_from_our_page(const HttpRequest *request, const char *authority)
{
    const char *origin = http_request_header(request, "Origin");
    const char *scheme_end = origin ? strstr(origin, "://") : NULL;
    if (origin)
        return scheme_end && g_ascii_strcasecmp(scheme_end + strlen("://"), authority) == 0;
    const char *site = http_request_header(request, "Sec-Fetch-Site");
    return !site || g_str_equal(site, "same-origin") || g_str_equal(site, "none") ||
           g_strcmp0(http_request_header(request, "Sec-Fetch-Dest"), "document") == 0;
}

/* Takes as long wherever they differ. */
static bool is_token(const HttpAccess *access, const char *given)
{
    if (!given || strlen(given) != strlen(access->token))
        return false;
    volatile int difference = 0;
    for (size_t i = 0; given[i]; i++)
        difference |= given[i] ^ access->token[i];
    return !difference;
}

static bool has_token(const HttpAccess *access, const HttpRequest *request)
{
    static const char SCHEME[] = "Bearer ";
    const char *header = http_request_header(request, "Authorization");
    bool is_bearer = header && g_ascii_strncasecmp(header, SCHEME, strlen(SCHEME)) == 0;
    return (is_bearer && is_token(access, header + strlen(SCHEME))) ||
           is_token(access, http_request_argument(request, "token"));
}

bool http_access_admit(const HttpAccess *access, HttpRequest *request, bool is_public)
{
    const char *authority = http_request_header(request, "Host");
    if (!is_our_host(access, authority)) {
        http_reply_text(request, HTTP_FORBIDDEN,
                        "Sonde does not answer to this Host; --allow-host NAME adds a name.");
    } else if (!is_from_our_page(request, authority)) {
        http_reply_text(request, HTTP_FORBIDDEN, "Sonde does not answer a page of another Origin.");
    } else if (access->token && !is_public && !has_token(access, request)) {
        http_reply_header(request, "WWW-Authenticate", FETCH_CHALLENGE);
        http_reply_text(request, HTTP_UNAUTHORIZED,
                        "The token is missing or wrong. Use the whole URL that Sonde printed, or "
                        "send its token as `Authorization: Bearer TOKEN`.");
    } else {
        return true;
    }
    return false;
}
