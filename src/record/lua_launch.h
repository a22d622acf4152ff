/* `record --lua`: has every Lua 5.4 interpreter below us load our module before anything else. */
#pragma once

#include <glib.h>

/* The Lua code that does it, or NULL if the module is missing. The caller frees it. */
char *lua_launch_prepare(GError **error);

/* Puts that code into this process's environment. It goes on to run what the user had there. */
void lua_launch_apply(const char *code);
