/* Puts the web page's own code in a file that stands alone. */
#pragma once

#include "report/json.h"

/* Writes the content of a `script` element: one script made of a module of web/ and all that it
 * imports, which calls the module's `start` with `data`. It takes over that reference. Nothing in
 * it can end the element, or a CDATA section. */
void script_write(const char *module, json_t *data, FILE *out);
