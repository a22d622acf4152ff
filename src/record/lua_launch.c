#include "record/lua_launch.h"

#include "channel/runtime.h"
#include "record/own_files.h"

#include <stdlib.h>

/* Only Lua 5.4 reads it, and then ignores LUA_INIT. */
#define INIT_VARIABLE "LUA_INIT_5_4"
#define PROLOGUE "local start_sonde = package.loadlib("

char *lua_launch_prepare(GError **error)
{
    g_autofree char *path =
        own_files_find("the Lua module", "lua/sonde.so", "lib/lua/5.4/sonde.so", error);
    if (!path) {
        g_prefix_error(error, "--lua: ");
        return NULL;
    }

    GString *code = g_string_new(PROLOGUE "'");
    for (const char *c = path; *c; c++) {
        if (g_ascii_isalnum(*c) || strchr("/._-", *c))
            g_string_append_c(code, *c);
        else
            g_string_append_printf(code, "\\x%02x", (unsigned char)*c);
    }
    g_string_append(code, "', 'sonde_lua_preload') "
                          "if start_sonde then start_sonde() end "
                          "local own = os.getenv('" RUNTIME_LUA_INIT_VARIABLE "') "
                          "local init = own or os.getenv('LUA_INIT') "
                          "if not init then return end "
                          "local chunk, problem "
                          "if init:sub(1, 1) == '@' then chunk, problem = loadfile(init:sub(2)) "
                          "else chunk, problem = load(init, own and '=" INIT_VARIABLE
                          "' or '=LUA_INIT') end "
                          "return (chunk or error(problem, 0))()");
    return g_string_free(code, FALSE);
}

void lua_launch_apply(const char *code)
{
    const char *existing = getenv(INIT_VARIABLE);
    if (!existing)
        unsetenv(RUNTIME_LUA_INIT_VARIABLE);
    else if (!g_str_has_prefix(existing, PROLOGUE)) /* as it has under another recording */
        setenv(RUNTIME_LUA_INIT_VARIABLE, existing, true);
    setenv(INIT_VARIABLE, code, true);
}
