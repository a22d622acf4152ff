/* Runs states of its own on several threads, with calls in both directions. */
#include "common.h"

#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <sonde_lua.h>

static const char SCRIPT[] = "local function inner() native_leaf()\n"
                             "  for _ = 1, 3e7 do end end\n"
                             "local function outer() native_middle(function() inner() end) end\n"
                             "outer()\n";

static int native_leaf(lua_State *lua)
{
    free(keep(malloc(LARGE)));
    return lua_gettop(lua);
}

static int native_middle(lua_State *lua)
{
    lua_call(lua, 0, 0);
    return 0;
}

static void *run_state(void *is_coroutine)
{
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    sonde_lua_register(lua);
    lua_register(lua, "native_leaf", native_leaf);
    lua_register(lua, "native_middle", native_middle);
    lua_State *runner = is_coroutine ? lua_newthread(lua) : lua;
    sonde_lua_register(runner);
    int results;
    if (luaL_loadbuffer(runner, SCRIPT, sizeof SCRIPT - 1, "=script") != LUA_OK ||
        (is_coroutine ? lua_resume(runner, lua, 0, &results) : lua_pcall(lua, 0, 0, 0)) != LUA_OK)
        abort();
    lua_close(lua);
    free(keep(malloc(LARGE)));
    return NULL;
}

int main(void)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, run_state, i ? threads : NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    run_state(NULL);
    return 0;
}
