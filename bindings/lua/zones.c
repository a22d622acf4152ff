#include "zones.h"

#include <lauxlib.h>
#include <lualib.h>
#include <sonde.h>
#include <stdatomic.h>
#include <stdbool.h>

#define ZONE_TYPE "sonde.zone"
#define OUTERMOST_ZONES "sonde.outermost" /* by coroutine, weakly */

/* Its user value is its coroutine. */
typedef struct {
    SondeZone id;
} Zone;

/* NULL is the thread itself. These are only ever compared, and passed on. */
static __thread const void *fiber;
static __thread const void *resumers_fiber;

static _Atomic lua_CFunction original_resume, original_wrap, original_wrapped;

static void switch_to(const void *next)
{
    if (next && next != fiber)
        sonde_fiber_enter(next, "coroutine");
    else if (next != fiber)
        sonde_fiber_leave();
    fiber = next;
}

/* The outermost open zone of the coroutine at `index`, or NULL. */
static Zone *outermost_of(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    lua_getfield(lua, LUA_REGISTRYINDEX, OUTERMOST_ZONES);
    lua_pushvalue(lua, index);
    lua_rawget(lua, -2);
    Zone *zone = lua_touserdata(lua, -1);
    lua_pop(lua, 2);
    return zone && zone->id ? zone : NULL;
}

static void begin(lua_State *lua, Zone *zone, const char *name)
{
    lua_Debug caller;
    const char *file = "";
    uint32_t line = 0;
    if (lua_getstack(lua, 1, &caller) && lua_getinfo(lua, "Sl", &caller) &&
        caller.currentline > 0) {
        file = caller.source[0] == '@' ? caller.source + 1 : caller.short_src;
        line = (uint32_t)caller.currentline;
    }
    bool is_main = lua_pushthread(lua);
    if (!is_main && !outermost_of(lua, -1)) {
        lua_getfield(lua, LUA_REGISTRYINDEX, OUTERMOST_ZONES);
        lua_pushvalue(lua, -2);
        lua_pushvalue(lua, -4);
        lua_rawset(lua, -3);
        lua_pop(lua, 1);
    }
    lua_setiuservalue(lua, -2, 1);
    switch_to(is_main ? NULL : lua);
    zone->id = sonde_zone_begin_named(name, file, line);
}

static int zone_begin(lua_State *lua)
{
    const char *name = luaL_checkstring(lua, 1);
    if (!sonde_active) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        return 1;
    }
    Zone *zone = lua_newuserdatauv(lua, sizeof *zone, 1);
    zone->id = 0;
    luaL_setmetatable(lua, ZONE_TYPE);
    begin(lua, zone, name);
    return 1;
}

static int zone_end(lua_State *lua)
{
    Zone *zone = luaL_checkudata(lua, 1, ZONE_TYPE);
    if (!zone->id)
        return 0;
    lua_getiuservalue(lua, 1, 1);
    lua_State *owner = lua_tothread(lua, -1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    bool is_main = lua_rawequal(lua, -1, -2);
    bool is_last = outermost_of(lua, -2) == zone;

    const void *before = fiber;
    switch_to(is_main ? NULL : owner);
    sonde_zone_end(zone->id);
    zone->id = 0;
    if (owner != lua)
        switch_to(before);
    else if (is_last)
        switch_to(resumers_fiber);
    return 0;
}

static int zone_return(lua_State *lua, __attribute__((unused)) int status, lua_KContext kept)
{
    return lua_gettop(lua) - (int)kept;
}

/* zone(name) is zone_begin(name), and zone(name, f, ...) calls f inside one. */
static int zone(lua_State *lua)
{
    bool has_function = lua_gettop(lua) > 1;
    zone_begin(lua);
    if (!has_function)
        return 1;
    lua_replace(lua, 1);
    lua_toclose(lua, 1);
    lua_callk(lua, lua_gettop(lua) - 2, LUA_MULTRET, 1, zone_return);
    return zone_return(lua, LUA_OK, 1);
}

typedef struct {
    const void *fiber;
    const void *resumers_fiber;
} Switch;

static Switch enter(lua_State *lua, int coroutine)
{
    Switch before = {fiber, resumers_fiber};
    resumers_fiber = fiber;
    if (outermost_of(lua, coroutine))
        switch_to(lua_tothread(lua, coroutine));
    return before;
}

/* An error leaves a coroutine's variables unclosed, but its zones are over. */
static void leave(lua_State *lua, int coroutine, Switch before)
{
    lua_State *other = lua_tothread(lua, coroutine);
    Zone *open = lua_checkstack(lua, 4) ? outermost_of(lua, coroutine) : NULL;
    lua_Debug call;
    if (open && lua_status(other) != LUA_YIELD &&
        (lua_status(other) != LUA_OK || !lua_getstack(other, 0, &call))) {
        switch_to(other);
        sonde_zone_end(open->id);
        open->id = 0;
    }
    switch_to(before.fiber);
    resumers_fiber = before.resumers_fiber;
}

/* Lua's own functions run in our call, so that their messages and tracebacks are unchanged. */
static int switch_by(lua_State *lua, lua_CFunction function)
{
    if (!lua_isthread(lua, 1))
        return function(lua);
    Switch before = enter(lua, 1);
    int count = function(lua);
    leave(lua, 1, before);
    return count;
}

static int sonde_coroutine_resume(lua_State *lua)
{
    return switch_by(lua, original_resume);
}

static int sonde_coroutine_wrapped(lua_State *lua)
{
    Switch before = enter(lua, lua_upvalueindex(1));
    int count = original_wrapped(lua);
    leave(lua, lua_upvalueindex(1), before);
    return count;
}

static int sonde_coroutine_wrap(lua_State *lua)
{
    original_wrap(lua);
    original_wrapped = lua_tocfunction(lua, -1);
    lua_getupvalue(lua, -1, 1);
    lua_pushcclosure(lua, sonde_coroutine_wrapped, 1);
    return 1;
}

const luaL_Reg ZONES_CALLERS[] = {
    {"sonde.zone", zone},
    {"coroutine.resume", sonde_coroutine_resume},
    {"coroutine.wrap", sonde_coroutine_wrapped},
    {NULL, NULL},
};

/* Leaves alone what the program has replaced. */
static void take_over(lua_State *lua, const char *name, _Atomic lua_CFunction *original,
                      lua_CFunction ours)
{
    lua_getfield(lua, -1, name);
    lua_getfield(lua, -3, name);
    *original = lua_tocfunction(lua, -1);
    bool is_original = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    if (is_original) {
        lua_pushcfunction(lua, ours);
        lua_setfield(lua, -2, name);
    }
}

static void watch_switches(lua_State *lua)
{
    int top = lua_gettop(lua);
    lua_pushcfunction(lua, luaopen_coroutine);
    lua_call(lua, 0, 1);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(lua, -1, LUA_COLIBNAME) == LUA_TTABLE) {
        lua_remove(lua, -2);
        take_over(lua, "resume", &original_resume, sonde_coroutine_resume);
        take_over(lua, "wrap", &original_wrap, sonde_coroutine_wrap);
    }
    lua_settop(lua, top);
}

void zones_open(lua_State *lua)
{
    static const luaL_Reg FUNCTIONS[] = {
        {"zone", zone}, {"zone_begin", zone_begin}, {"zone_end", zone_end}, {NULL, NULL}};

    luaL_getsubtable(lua, LUA_REGISTRYINDEX, OUTERMOST_ZONES);
    lua_pushliteral(lua, "k");
    lua_setfield(lua, -2, "__mode");
    lua_pushvalue(lua, -1);
    lua_setmetatable(lua, -2);
    luaL_newmetatable(lua, ZONE_TYPE);
    lua_pushcfunction(lua, zone_end);
    lua_setfield(lua, -2, "__close");
    lua_pop(lua, 2);

    /* Outside a recording, every zone is this one. */
    *(Zone *)lua_newuserdatauv(lua, sizeof(Zone), 1) = (Zone){0};
    luaL_setmetatable(lua, ZONE_TYPE);
    luaL_setfuncs(lua, FUNCTIONS, 1);
    if (sonde_active)
        watch_switches(lua);
}
