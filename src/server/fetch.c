#include "server/fetch.h"

#include "base/error.h"
#include "base/units.h"
#include "server/http.h"
#include "server/libcurl.h"

#include <inttypes.h>
#include <string.h>

#define INSECURE_SCHEME "https+insecure://"
#define GO_CPU_PATH "/debug/pprof/profile"
#define DEFAULT_TIMEOUT_NS (60 * NS_PER_SECOND)
#define GRACE_NS (5 * NS_PER_SECOND) /* for a server to write the profile that it has taken */

enum {
    MOST_REDIRECTS = 10,
    MESSAGE_BYTES = 400, /* of a server's explanation */
    POLL_MS = 1000,
};

typedef struct {
    const char *name;
    CURLU *url;
    CURL *handle;
    struct curl_slist *headers;
    bool has_sent_token;
    GString *body;
    size_t limit_bytes;
    bool is_too_large;
    int64_t timeout_ns;
    char cause[CURL_ERROR_SIZE];
} Transfer;

bool fetch_is_url(const char *name)
{
    return g_regex_match_simple("^([a-z][a-z0-9+.-]*://|(\\[[0-9a-f:.]+]|[\\w.-]*):\\d+($|[/?]))",
                                name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const char *fetch_shown_name(const char *name)
{
    g_autoptr(GRegex) password = g_regex_new("^([\\w+.-]+://[^/:]*:)[^/]*@", G_REGEX_RAW, 0, NULL);
    g_autofree char *shown = g_regex_replace(password, name, -1, 0, "\\1***@", 0, NULL);
    const char *query = fetch_is_url(shown) ? strchr(shown, '?') : NULL;
    if (!query)
        return g_intern_string(shown);

    g_autoptr(GString) rest = g_string_new_len(shown, query - shown);
    g_auto(GStrv) parameters = g_strsplit(query + 1, "&", 0);
    const char *separator = "?";
    for (char **parameter = parameters; *parameter; parameter++) {
        if (g_str_has_prefix(*parameter, "token="))
            continue;
        g_string_append_printf(rest, "%s%s", separator, *parameter);
        separator = "&";
    }
    return g_intern_string(rest->str);
}

char *fetch_token(void)
{
    g_autofree char *token = g_strstrip(g_strdup(g_getenv("SONDE_TOKEN") ?: ""));
    return *token ? g_steal_pointer(&token) : NULL;
}

/* "" if the URL has none. */
static char *get_part(CURLU *url, CURLUPart which)
{
    char *part = NULL;
    libcurl.url_get(url, which, &part, 0);
    char *copy = g_strdup(part ? part : "");
    libcurl.free(part);
    return copy;
}

static bool is_insecure(const char *name)
{
    return g_ascii_strncasecmp(name, INSECURE_SCHEME, strlen(INSECURE_SCHEME)) == 0;
}

static bool parse_url(Transfer *transfer, GError **error)
{
    const char *name = transfer->name;
    const char *scheme = g_uri_peek_scheme(name);
    bool has_scheme = scheme && g_str_has_prefix(name + strlen(scheme), "://");
    g_autofree char *whole =
        is_insecure(name) ? g_strconcat("https://", name + strlen(INSECURE_SCHEME), NULL)
        : has_scheme      ? g_strdup(name)
                          : g_strconcat("http://", *name == ':' ? "localhost" : "", name, NULL);
    scheme = g_uri_peek_scheme(whole);
    if (!g_str_equal(scheme, "http") && !g_str_equal(scheme, "https"))
        return error_set(error, "only http and https URLs can be fetched");
    CURLUcode status = libcurl.url_set(transfer->url, CURLUPART_URL, whole, 0);
    if (status != CURLUE_OK)
        return error_set(error, "not a valid URL: %s", libcurl.url_strerror(status));
    return true;
}

static void add_header(Transfer *transfer, const char *line)
{
    transfer->headers = libcurl.slist_append(transfer->headers, line);
    libcurl.easy_setopt(transfer->handle, CURLOPT_HTTPHEADER, transfer->headers);
}

/* A length asks for a profile of the time to come, from any server. */
static void settle_path(Transfer *transfer, int64_t length_ns)
{
    g_autofree char *path = get_part(transfer->url, CURLUPART_PATH);
    if (!g_str_equal(path, "/"))
        return;
    libcurl.url_set(transfer->url, CURLUPART_PATH, GO_CPU_PATH, 0);
    if (!length_ns)
        add_header(transfer, "Accept: " FETCH_TRACE_TYPE ", */*");
}

/* Puts the length of the profile in the query, if one is wanted. Returns the length asked for. */
static int64_t settle_seconds(CURLU *url, int64_t wanted_ns)
{
    g_autofree char *query = get_part(url, CURLUPART_QUERY);
    g_auto(GStrv) parameters = g_strsplit(query, "&", 0);
    g_autoptr(GString) rewritten = g_string_new(NULL);
    gint64 seconds = 0;
    for (char **parameter = parameters; *parameter; parameter++) {
        if (g_str_has_prefix(*parameter, "seconds="))
            g_ascii_string_to_signed(*parameter + strlen("seconds="), 10, 0, INT32_MAX, &seconds,
                                     NULL);
        else
            g_string_append_printf(rewritten, "%s&", *parameter);
    }
    if (wanted_ns) {
        seconds = (wanted_ns + NS_PER_SECOND - 1) / NS_PER_SECOND; /* Go takes no fractions */
        g_string_append_printf(rewritten, "seconds=%" PRId64, seconds);
        libcurl.url_set(url, CURLUPART_QUERY, rewritten->str, 0);
    }
    return seconds * NS_PER_SECOND;
}

static long response_status(const Transfer *transfer)
{
    long status = 0;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *context)
{
    Transfer *transfer = context;
    transfer->is_too_large = size > transfer->limit_bytes - transfer->body->len;
    if (transfer->is_too_large ||
        (response_status(transfer) != HTTP_OK && transfer->body->len >= MESSAGE_BYTES))
        return 0;
    g_string_append_len(transfer->body, bytes, (gssize)size);
    return size;
}

static void set_route(const Transfer *transfer, const FetchOptions *options)
{
    g_autofree char *host = get_part(transfer->url, CURLUPART_HOST);
    libcurl_set_route(transfer->handle, host,
                      (TlsFiles){options->tls_cert, options->tls_key, options->tls_ca});
    if (is_insecure(transfer->name)) {
        libcurl.easy_setopt(transfer->handle, CURLOPT_SSL_VERIFYPEER, 0L);
        libcurl.easy_setopt(transfer->handle, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static bool prepare(Transfer *transfer, const FetchOptions *options, GError **error)
{
    CURL *handle = transfer->handle;
    if (!handle || !transfer->url)
        return error_set(error, "libcurl cannot start");
    if (!parse_url(transfer, error))
        return false;
    int64_t length_ns = settle_seconds(transfer->url, options->seconds_ns);
    settle_path(transfer, length_ns);
    transfer->timeout_ns = options->timeout_ns ? options->timeout_ns
                                               : MAX(DEFAULT_TIMEOUT_NS, length_ns + length_ns / 2);
    if (length_ns && transfer->timeout_ns >= length_ns)
        transfer->timeout_ns = MAX(transfer->timeout_ns, length_ns + GRACE_NS);

    libcurl.easy_setopt(handle, CURLOPT_CURLU, transfer->url);
    libcurl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    libcurl.easy_setopt(handle, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
    libcurl.easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
    libcurl.easy_setopt(handle, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    libcurl.easy_setopt(handle, CURLOPT_TIMEOUT_MS, (long)MAX(1, transfer->timeout_ns / NS_PER_MS));
    libcurl.easy_setopt(handle, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)options->limit_bytes);
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "sonde");
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    libcurl.easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
    libcurl.easy_setopt(handle, CURLOPT_PRIVATE, transfer);
    libcurl.easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->cause);
    set_route(transfer, options);
    return true;
}

static bool is_asked_for_token(const Transfer *transfer)
{
    long redirect_count = 0;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_REDIRECT_COUNT, &redirect_count);
    struct curl_header *challenge;
    return response_status(transfer) == HTTP_UNAUTHORIZED && !redirect_count &&
           libcurl.easy_header(transfer->handle, "WWW-Authenticate", 0, CURLH_HEADER, -1,
                               &challenge) == CURLHE_OK &&
           g_str_equal(challenge->value, FETCH_CHALLENGE);
}

/* Readies the transfer to be made again, if the token may help. */
static bool add_token(Transfer *transfer)
{
    g_autofree char *token = fetch_token();
    if (!token || strpbrk(token, "\r\n") || transfer->has_sent_token ||
        !is_asked_for_token(transfer))
        return false;
    g_autofree char *line = g_strconcat("Authorization: Bearer ", token, NULL);
    add_header(transfer, line);
    libcurl.easy_setopt(transfer->handle, CURLOPT_FOLLOWLOCATION, 0L);
    g_string_truncate(transfer->body, 0);
    transfer->has_sent_token = true;
    return true;
}

static bool report_status(Transfer *transfer, long status, GError **error)
{
    if (is_asked_for_token(transfer))
        return error_set(error,
                         "the token %s: give the whole URL that the server printed, or put its "
                         "token in $SONDE_TOKEN",
                         transfer->has_sent_token           ? "in $SONDE_TOKEN is wrong"
                         : strstr(transfer->name, "token=") ? "in the URL is wrong"
                                                            : "is missing");
    const char *type = NULL;
    libcurl.easy_getinfo(transfer->handle, CURLINFO_CONTENT_TYPE, &type);
    bool is_text = !type || g_str_has_prefix(type, "text/plain") || strstr(type, "json");
    g_string_truncate(transfer->body, is_text ? MESSAGE_BYTES : 0);
    const char *message = g_strstrip(transfer->body->str);
    return error_set(error, "the server answered with status %ld%s%s", status, *message ? ": " : "",
                     message);
}

static bool check_result(Transfer *transfer, CURLcode result, GError **error)
{
    long status = response_status(transfer);
    if (status && status != HTTP_OK && (result == CURLE_OK || result == CURLE_WRITE_ERROR))
        return report_status(transfer, status, error);
    if (transfer->is_too_large || result == CURLE_FILESIZE_EXCEEDED)
        return error_set(error, "the answer is larger than the limit of %zu MiB",
                         transfer->limit_bytes >> 20);
    if (result == CURLE_OPERATION_TIMEDOUT)
        return error_set(error, "timed out after %s; --timeout allows longer",
                         units_time(transfer->timeout_ns).text);
    if (result == CURLE_UNSUPPORTED_PROTOCOL && status)
        return error_set(error, "the server redirects to a URL that is not http or https");
    return result == CURLE_OK ||
           error_set(error, "%s",
                     *transfer->cause ? transfer->cause : libcurl.easy_strerror(result));
}

static bool name_failure(const Transfer *transfer, GError **error)
{
    g_prefix_error(error, "cannot fetch %s: ", fetch_shown_name(transfer->name));
    return false;
}

static bool run_transfers(CURLM *all, GError **error)
{
    for (;;) {
        int running = 0, left;
        CURLMcode status = libcurl.multi_perform(all, &running);
        for (CURLMsg *message; (message = libcurl.multi_info_read(all, &left));) {
            void *transfer;
            libcurl.easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (char **)&transfer);
            if (add_token(transfer)) {
                CURL *handle = message->easy_handle;
                libcurl.multi_remove_handle(all, handle);
                libcurl.multi_add_handle(all, handle);
                running++;
            } else if (!check_result(transfer, message->data.result, error)) {
                return name_failure(transfer, error);
            }
        }
        if (status == CURLM_OK && running)
            status = libcurl.multi_poll(all, NULL, 0, POLL_MS, NULL);
        if (status != CURLM_OK)
            return error_set(error, "cannot fetch: %s", libcurl.multi_strerror(status));
        if (!running)
            return true;
    }
}

bool fetch_all(const char *const *urls, size_t count, const FetchOptions *options, GBytes **bodies,
               GError **error)
{
    if (!libcurl_load(error))
        return false;
    CURLM *all = libcurl.multi_init();
    g_autofree Transfer *transfers = g_new0(Transfer, count);
    bool is_fetched = true;
    size_t begun = 0;
    for (; is_fetched && begun < count; begun++) {
        Transfer *transfer = &transfers[begun];
        *transfer = (Transfer){urls[begun], libcurl.url(), libcurl.easy_init(),
                               .body = g_string_new(NULL), .limit_bytes = options->limit_bytes};
        is_fetched = prepare(transfer, options, error) || name_failure(transfer, error);
        if (is_fetched)
            libcurl.multi_add_handle(all, transfer->handle);
    }
    is_fetched = is_fetched && run_transfers(all, error);

    for (size_t i = 0; i < begun; i++) {
        libcurl.multi_remove_handle(all, transfers[i].handle);
        libcurl.easy_cleanup(transfers[i].handle);
        libcurl.url_cleanup(transfers[i].url);
        libcurl.slist_free_all(transfers[i].headers);
        if (is_fetched)
            bodies[i] = g_string_free_to_bytes(transfers[i].body);
        else
            g_string_free(transfers[i].body, TRUE);
    }
    libcurl.multi_cleanup(all);
    return is_fetched;
}
