#include "server/libcurl.h"

#include "base/error.h"

#include <dlfcn.h>

Libcurl libcurl;

static bool find_functions(void *library)
{
#define FIND(name) &&(libcurl.name = dlsym(library, "curl_" #name))
    return library LIBCURL_FUNCTIONS(FIND);
}

bool libcurl_load(GError **error)
{
    static bool is_loaded;
    if (is_loaded)
        return true;
    if (!find_functions(dlopen(LIBCURL_SONAME, RTLD_LAZY)))
        return error_set(error, "fetching a URL needs libcurl: %s", dlerror());
    CURLcode status = libcurl.global_init(CURL_GLOBAL_DEFAULT);
    is_loaded = status == CURLE_OK;
    return is_loaded || error_set(error, "libcurl cannot start: %s", libcurl.easy_strerror(status));
}

static bool is_loopback(const char *host)
{
    return g_str_equal(host, "localhost") || g_str_equal(host, "[::1]") ||
           g_str_equal(host, "::1") ||
           (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

void libcurl_set_route(CURL *handle, const char *host, TlsFiles tls)
{
    /* To a proxy, it would be another machine. */
    if (is_loopback(host))
        libcurl.easy_setopt(handle, CURLOPT_PROXY, "");
    libcurl.easy_setopt(handle, CURLOPT_SSLCERT, tls.cert);
    libcurl.easy_setopt(handle, CURLOPT_SSLKEY, tls.key);
    if (tls.ca) {
        libcurl.easy_setopt(handle, CURLOPT_CAINFO, tls.ca);
        libcurl.easy_setopt(handle, CURLOPT_CAPATH, NULL);
    }
}
