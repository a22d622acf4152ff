/* What the page must know of its sources before it can ask for anything. */
#pragma once

#include "cli/web.h"

#include <jansson.h>

/* A new reference. docs/web.md lists the keys. */
json_t *web_status(const WebSource *source, Sources *sources);
