/* Lua's zones. A coroutine is a fiber for as long as it has zones open, so that they neither end
 * nor take in other work while it is suspended. */
#pragma once

#include <lauxlib.h>

/* Our functions that call back into Lua, by the names that stacks give them. */
extern const luaL_Reg ZONES_CALLERS[];

/* Adds `zone`, `zone_begin` and `zone_end` to the table on top of the stack. In a recording it also
 * has the coroutine library tell us of switches. */
void zones_open(lua_State *lua);
