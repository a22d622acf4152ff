/* Serves the page: / and its files under /assets/. */
#pragma once

#include "server/http.h"

void pages_route(HttpServer *server);

/* The type of content that has this ending, such as "svg". Plain text if it is not known. */
const char *pages_type(const char *extension);
