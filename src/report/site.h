/* How reports show a site and a stack. */
#pragma once

#include "model/sites.h"
#include "report/json.h"

/* "function (file.c:12)", or without a line "function (module+0x…)". */
char *site_text(const Site *site);

/* Sets "function", "file", "line" and "module". */
void site_put_place(json_t *object, const Site *site);

/* Sets "stack", which runs from the root. */
void site_put_path(json_t *object, const SymbolPath *path);

/* Both, with the site's example from the root to the site. */
void site_put(json_t *object, const Sites *sites, SiteId id);

/* One function a line, innermost first, leaving out the first `skipped`. */
void site_print_path(FILE *out, const SymbolPath *path, size_t skipped, size_t most);
