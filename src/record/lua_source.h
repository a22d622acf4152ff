/* A Lua function has no name of its own, and its callers may each use another, or none. So we take
 * the one that its definition gives it in the source. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct LuaSource LuaSource;

/* NULL unless it is a regular file of a sane size. */
LuaSource *lua_source_read(const char *path);
void lua_source_free(LuaSource *source);

/* The name of the function that begins at this line, without the tables that it is in; "" if it is
 * anonymous; NULL if the line does not tell. The caller frees it. */
char *lua_source_name(const LuaSource *source, uint32_t line);
