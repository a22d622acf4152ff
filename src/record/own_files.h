/* The files that come with the program, wherever it has been put. */
#pragma once

#include <glib.h>

/* The path of a readable one, for g_free. It is `as_built` from the executable's own folder, or
 * else `as_installed` from the folder above. `what` names it in the error. */
char *own_files_find(const char *what, const char *as_built, const char *as_installed,
                     GError **error);
