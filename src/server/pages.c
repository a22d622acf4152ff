#include "server/pages.h"

#include "base/assets.h"

#define ASSET_PATH "/assets/"

const char *pages_type(const char *extension)
{
    static const char *const TYPES[][2] = {
        {"html", "text/html; charset=utf-8"},
        {"js", "text/javascript; charset=utf-8"},
        {"css", "text/css; charset=utf-8"},
        {"json", "application/json"},
        {"svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(TYPES); i++) {
        if (g_str_equal(extension, TYPES[i][0]))
            return TYPES[i][1];
    }
    return "text/plain; charset=utf-8";
}

static void serve(void *context G_GNUC_UNUSED, HttpRequest *request)
{
    const char *path = http_request_path(request);
    const Asset *asset =
        assets_find(g_str_equal(path, "/") ? "index.html" : path + strlen(ASSET_PATH));
    if (asset)
        http_reply(request, HTTP_OK, pages_type(strrchr(asset->name, '.') + 1),
                   g_bytes_new_static(asset->text, asset->size));
    else
        http_reply_text(request, HTTP_NOT_FOUND, "The page has no such file.");
}

void pages_route(HttpServer *server)
{
    http_server_route(server, (HttpRoute){"/", .handle = serve});
    /* A browser cannot add the token when it imports a module, and these are the same for all. */
    http_server_route(
        server, (HttpRoute){ASSET_PATH, .is_prefix = true, .is_public = true, .handle = serve});
}
