/* What `require "sonde"` gives. */
#include "states.h"
#include "zones.h"

#include <lauxlib.h>
#include <sonde.h>
#include <sonde_lua.h>

static int message(lua_State *lua)
{
    static const char *const LEVELS[] = {"trace", "debug", "info", "warning",
                                         "error", "fatal", NULL};
    const char *text = luaL_checkstring(lua, 1);
    int level = luaL_checkoption(lua, 2, "info", LEVELS);
    sonde_message(lua_toboolean(lua, 3) ? level | SONDE_WITH_STACK : level, text);
    return 0;
}

static int zone_text(lua_State *lua)
{
    sonde_zone_text(luaL_checkstring(lua, 1));
    return 0;
}

static int zone_value(lua_State *lua)
{
    sonde_zone_value(luaL_checkinteger(lua, 1));
    return 0;
}

static int plot(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    sonde_plot(name, luaL_checknumber(lua, 2));
    return 0;
}

static int frame_mark(lua_State *lua)
{
    sonde_frame_mark(luaL_optstring(lua, 1, NULL));
    return 0;
}

static int label(lua_State *lua)
{
    const char *key = luaL_checkstring(lua, 1);
    sonde_label(key, luaL_optstring(lua, 2, NULL));
    return 0;
}

static int thread_name(lua_State *lua)
{
    sonde_thread_name(luaL_checkstring(lua, 1));
    return 0;
}

int luaopen_sonde(lua_State *state)
{
    static const luaL_Reg FUNCTIONS[] = {
        {"message", message},         {"zone_text", zone_text},
        {"zone_value", zone_value},   {"plot", plot},
        {"frame_mark", frame_mark},   {"label", label},
        {"thread_name", thread_name}, {NULL, NULL},
    };
    luaL_newlib(state, FUNCTIONS);
    lua_pushboolean(state, sonde_active);
    lua_setfield(state, -2, "active");
    zones_open(state);

    lua_rawgeti(state, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    lua_State *main_state = lua_tothread(state, -1);
    lua_pop(state, 1);
    states_register(main_state);
    return 1;
}

void sonde_lua_register(lua_State *state)
{
    luaL_checkstack(state, 2, NULL);
    luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    lua_pushcfunction(state, luaopen_sonde);
    lua_setfield(state, -2, "sonde");
    lua_pop(state, 1);
    states_register(state);
}

/* `sonde record --lua` has the interpreter call this first. */
__attribute__((visibility("default"))) int sonde_lua_preload(lua_State *lua)
{
    sonde_lua_register(lua);
    return 0;
}
