/* How reports show an allocation site and a stack. */
#pragma once

#include "model/sites.h"
#include "report/json.h"

/* "function (file.c:12)", or without a line "function (module+0x…)". */
char *site_text(const Site *site);

/* Sets "function", "file", "line", "module" and "stack", which runs from the root to the site. */
void site_put(json_t *object, const Sites *sites, SiteId id);

/* One function a line, innermost first, leaving out the first `skipped`. */
void site_print_path(FILE *out, const SymbolPath *path, size_t skipped, size_t most);
