/* For programs that embed Lua 5.4. Link with the Lua module, lua/sonde.so, as with any library. */
#ifndef SONDE_LUA_H
#define SONDE_LUA_H

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

#ifndef SONDE_DISABLE

#pragma GCC visibility push(default)

/* In a recording, this state's functions now appear in CPU and heap stacks, until it is closed. So
 * do those of the coroutines that it resumes; register one yourself if you call lua_resume on it.
 * CPU stacks are taken on threads that have called this, and on those that start afterwards.
 *
 * It also lets the state `require "sonde"`. Like any call of Lua's, it may raise a memory error. */
void sonde_lua_register(struct lua_State *state);

/* The module itself, for luaL_requiref. It registers the state too. */
int luaopen_sonde(struct lua_State *state);

#pragma GCC visibility pop

#else
#define sonde_lua_register(state) ((void)(state))
#endif

#ifdef __cplusplus
}
#endif

#endif
