#include "server/push_client.h"

#include "base/error.h"
#include "base/units.h"
#include "server/libcurl.h"
#include "server/push_secrets.h"

#include <string.h>
#include <unistd.h>

#define ROUTE "/push.v1.PusherService/Push"

enum {
    TIMEOUT_SECONDS = 15,
    LONGEST_RETRY_AFTER_SECONDS = 600,
    ANSWER_LIMIT_BYTES = 64 << 10, /* enough that no secret in the part that is shown is cut */
    SHOWN_BYTES = 300,
};

struct PushClient {
    PushSecrets *secrets;
    CURL *handle;
    GString *answer;
    char cause[CURL_ERROR_SIZE];
};

/* No message quotes the URL, which may hold a password. */
static GUri *parse_url(const char *text, GError **error)
{
    g_autoptr(GUri) url = g_uri_parse(text, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = url ? g_uri_get_scheme(url) : "";
    const char *host = url ? g_uri_get_host(url) : NULL;
    if ((!g_str_equal(scheme, "http") && !g_str_equal(scheme, "https")) || !host || !*host ||
        strpbrk(text, " \t\r\n"))
        error_set_usage(error, "--push: give an http or https URL, such as http://localhost:4040");
    else if (g_uri_get_userinfo(url))
        error_set_usage(error, "--push: every user can see a command line; put credentials in "
                               "$SONDE_PUSH_USER and $SONDE_PUSH_PASSWORD");
    else if (g_uri_get_query(url) || g_uri_get_fragment(url))
        error_set_usage(error, "--push: give the server's URL, without ? or #");
    else
        return g_steal_pointer(&url);
    return NULL;
}

/* Other clients are given one of the server's two routes, so either may have been copied. */
static char *with_route(const char *url)
{
    g_autoptr(GRegex) tail = g_regex_new("(?<!/)(/ingest|" ROUTE ")?/*$", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) parts = g_regex_split(tail, url, 0);
    return g_strconcat(parts[0], ROUTE, NULL);
}

static bool check_readable(const char *option, const char *path, GError **error)
{
    return !path || access(path, R_OK) == 0 || error_set_errno(error, "%s: %s", option, path);
}

static size_t receive(char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *context)
{
    GString *answer = context;
    if (answer->len >= ANSWER_LIMIT_BYTES)
        return 0;
    g_string_append_len(answer, bytes, (gssize)size);
    return size;
}

static bool prepare(PushClient *client, const PushTarget *target, GError **error)
{
    g_autoptr(GUri) url = parse_url(target->url, error);
    if (!url || !check_readable("--tls-cert", target->tls_cert, error) ||
        !check_readable("--tls-key", target->tls_key, error) ||
        !check_readable("--tls-ca", target->tls_ca, error))
        return false;
    client->secrets = push_secrets_take(error);
    if (!client->secrets || !libcurl_load(error))
        return false;
    CURL *handle = client->handle = libcurl.easy_init();
    if (!handle)
        return error_set(error, "libcurl cannot start");

    g_autofree char *whole = with_route(target->url);
    libcurl.easy_setopt(handle, CURLOPT_URL, whole);
    libcurl.easy_setopt(handle, CURLOPT_TIMEOUT, (long)TIMEOUT_SECONDS);
    libcurl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(handle, CURLOPT_USERAGENT, "sonde");
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    libcurl.easy_setopt(handle, CURLOPT_WRITEDATA, client->answer);
    libcurl.easy_setopt(handle, CURLOPT_ERRORBUFFER, client->cause);
    libcurl_set_route(handle, g_uri_get_host(url),
                      (TlsFiles){target->tls_cert, target->tls_key, target->tls_ca});
    return true;
}

PushClient *push_client_new(const PushTarget *target, GError **error)
{
    PushClient *client = g_new0(PushClient, 1);
    client->answer = g_string_new(NULL);
    if (!prepare(client, target, error))
        g_clear_pointer(&client, push_client_free);
    return client;
}

void push_client_free(PushClient *client)
{
    if (client->handle)
        libcurl.easy_cleanup(client->handle);
    g_clear_pointer(&client->secrets, push_secrets_free);
    g_string_free(client->answer, TRUE);
    g_free(client);
}

static PushOutcome outcome_of(long status)
{
    switch (status) {
    case 401:
    case 403:
        return PUSH_DENIED;
    case 408:
        return PUSH_UNAVAILABLE;
    case 429:
        return PUSH_LIMITED;
    case 501:
        return PUSH_REFUSED;
    default:
        return status < 300   ? PUSH_TAKEN
               : status < 400 ? PUSH_REDIRECTED
               : status < 500 ? PUSH_REFUSED
                              : PUSH_UNAVAILABLE;
    }
}

static PushAnswer read_answer(PushClient *client, long status)
{
    /* Pyroscope gives 429 for too many series, as well as for too many bytes a second. */
    PushAnswer answer = {outcome_of(status), .may_be_its_fault = status == 429 || status == 500};
    curl_off_t seconds = 0;
    libcurl.easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &seconds);
    answer.retry_after_ns = CLAMP(seconds, 0, LONGEST_RETRY_AFTER_SECONDS) * NS_PER_SECOND;

    const char *type = NULL;
    libcurl.easy_getinfo(client->handle, CURLINFO_CONTENT_TYPE, &type);
    if (answer.outcome == PUSH_TAKEN && type && g_str_has_prefix(type, "text/html"))
        return (PushAnswer){PUSH_REFUSED, .cause = "the answer is a web page: check the URL"};

    /* A refusal of credentials may quote them, in a form that we would not know. */
    bool is_shown = answer.outcome != PUSH_DENIED && type &&
                    (g_str_has_prefix(type, "text/plain") || strstr(type, "json"));
    push_secrets_hide(client->secrets, client->answer);
    const char *text =
        g_strstrip(g_string_truncate(client->answer, is_shown ? SHOWN_BYTES : 0)->str);
    g_snprintf(answer.cause, sizeof answer.cause, "status %ld%s%s", status, *text ? ": " : "",
               text);
    return answer;
}

PushAnswer push_client_post(PushClient *client, const char *json)
{
    struct curl_slist *headers = libcurl.slist_append(NULL, "Content-Type: application/json");
    headers = libcurl.slist_append(headers, "Connect-Protocol-Version: 1");
    headers = libcurl.slist_append(headers, "Expect:");
    g_auto(GStrv) lines = push_secrets_headers(client->secrets);
    for (char **line = lines; *line; line++)
        headers = libcurl.slist_append(headers, *line);
    libcurl.easy_setopt(client->handle, CURLOPT_HTTPHEADER, headers);
    libcurl.easy_setopt(client->handle, CURLOPT_POSTFIELDS, json);
    g_string_truncate(client->answer, 0);
    CURLcode result = libcurl.easy_perform(client->handle);
    libcurl.slist_free_all(headers);

    /* A status decides, even if the rest of the answer never came. */
    long status = 0;
    libcurl.easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
    if (status >= 200)
        return read_answer(client, status);
    PushAnswer answer = {.outcome = PUSH_UNREACHABLE};
    g_strlcpy(answer.cause, *client->cause ? client->cause : libcurl.easy_strerror(result),
              sizeof answer.cause);
    return answer;
}
