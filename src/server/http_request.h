/* What the server and its requests share. */
#pragma once

#include "server/http.h"
#include "server/libmicrohttpd.h"

struct HttpRequest {
    struct MHD_Connection *connection;
    const char *path;
    GPtrArray *headers; /* of the reply: each name, then its value */
    enum MHD_Result result;
};
