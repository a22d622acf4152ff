#define RUNTIME_LINKAGE __attribute__((weak, visibility("default")))
#include "states.h"

#include "survey.h"
#include "weave.h"

#include <lauxlib.h>
#include <pthread.h>
#include <sched.h>
#include <sonde.h>
#include <stdatomic.h>

enum {
    MAX_STATES = 4096,
    MAX_WAITS = 100000, /* a reader may have been left behind by a fork */
};

typedef struct {
    const State *_Atomic state;
    _Atomic pthread_t thread; /* that registered it last */
    _Atomic uint32_t readers; /* it is not closed under them */
} Entry;

static Entry entries[MAX_STATES];
static _Atomic size_t entries_used;
static bool is_started;

static void start(void)
{
    survey.agent = sonde_agent_runtime ? sonde_agent_runtime(RUNTIME_PROTOCOL) : NULL;
    is_started = survey.agent && survey.agent->start(survey_run, weave);
    if (!is_started)
        sonde_message(SONDE_WARNING, "Sonde cannot read the stacks of this Lua");
}

static Entry *add(const State *state)
{
    for (size_t i = 0; i < MAX_STATES; i++) {
        const State *none = NULL;
        if (entries[i].state || !atomic_compare_exchange_strong(&entries[i].state, &none, state))
            continue;
        for (size_t used = entries_used; used <= i;)
            atomic_compare_exchange_weak(&entries_used, &used, i + 1);
        return &entries[i];
    }
    sonde_message(SONDE_WARNING, "too many Lua states are registered: some have no stacks");
    return NULL;
}

static int forget(lua_State *lua)
{
    Entry **guard = lua_touserdata(lua, 1), *entry = *guard;
    *guard = NULL;
    if (!entry)
        return 0;
    entry->state = NULL;
    for (int waits = 0; entry->readers && waits < MAX_WAITS; waits++)
        sched_yield();
    return 0;
}

/* A guard lives as long as its state, and keeps that in memory until it has been finalized. */
static Entry **guard_of(lua_State *lua)
{
    if (!luaL_getsubtable(lua, LUA_REGISTRYINDEX, "sonde.states")) {
        lua_pushliteral(lua, "k");
        lua_setfield(lua, -2, "__mode");
        lua_pushvalue(lua, -1);
        lua_setmetatable(lua, -2);
    }
    lua_pushthread(lua);
    if (lua_rawget(lua, -2) == LUA_TNIL) {
        lua_pop(lua, 1);
        *(Entry **)lua_newuserdatauv(lua, sizeof(Entry *), 1) = NULL;
        lua_pushthread(lua);
        lua_setiuservalue(lua, -2, 1);
        luaL_newmetatable(lua, "sonde.guard");
        lua_pushcfunction(lua, forget);
        lua_setfield(lua, -2, "__gc");
        lua_setmetatable(lua, -2);
        lua_pushthread(lua);
        lua_pushvalue(lua, -2);
        lua_rawset(lua, -4);
    }
    Entry **guard = lua_touserdata(lua, -1);
    lua_pop(lua, 2);
    return guard;
}

void states_register(lua_State *lua)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!sonde_active || pthread_once(&once, start) != 0 || !is_started || !lua_checkstack(lua, 8))
        return;
    Entry **guard = guard_of(lua);
    if (!*guard)
        *guard = add((const State *)lua);
    if (*guard)
        (*guard)->thread = pthread_self();
    survey.agent->sample_thread();
}

/* A thread's descriptor lies just above its stack, except for the first thread's, which is below.
 */
static bool is_on_own_stack(const RuntimeStack *stack, uint64_t address)
{
    uint64_t self = (uintptr_t)pthread_self();
    return address > stack->stack.start && (address < self || stack->stack.start > self);
}

/* Only a main state lies just before what its coroutines share. */
static bool is_main(const State *state)
{
    return (uintptr_t)state->shared - (uintptr_t)state < 2 * sizeof *state;
}

/* 0 unless it runs here. An inner state's is lower. lua_call alone leaves no mark on the native
 * stack, so then we go by who registered it, and take it only if no other runs here. */
static uint64_t position_of(const RuntimeStack *stack, const State *state, bool is_ours)
{
    uint64_t jump = state->error_jump;
    if (state->call == &state->base)
        return 0;
    if (!jump)
        return is_ours && is_main(state);
    bool is_beyond_cut = is_ours && stack->is_cut && is_on_own_stack(stack, jump);
    return runtime_range_has(stack->stack, jump) || is_beyond_cut ? jump : 0;
}

static const State *as_resumed(const RuntimeStack *stack, const Value *value, uint64_t outer)
{
    const State *state = value->pointer;
    if (value->tag != (LUA_TTHREAD | TAG_COLLECTED) ||
        (stack->is_interrupted && !(survey.agent->is_readable((uintptr_t)state) &&
                                    survey.agent->is_readable((uintptr_t)&state->base))))
        return NULL;
    bool is_inside = state->type == LUA_TTHREAD && state->error_jump >= stack->stack.start &&
                     state->error_jump < outer;
    return is_inside ? state : NULL;
}

/* coroutine.resume has it as its first argument, and coroutine.wrap as its upvalue. */
static const State *resumed_by(const RuntimeStack *stack, const State *state)
{
    const Call *call = state->call;
    if (!(call->status & CALL_IS_C) || call == &state->base || !weave_is_on_stack(state, call))
        return NULL;
    uint64_t outer = state->error_jump ? state->error_jump : UINT64_MAX;
    const Closure *closure = weave_closure(stack, call, TYPE_C_CLOSURE);
    const State *resumed = closure && closure->upvalue_count
                               ? as_resumed(stack, &closure->first_upvalue, outer)
                               : NULL;
    if (!resumed && call->function + 1 < state->top)
        resumed = as_resumed(stack, call->function + 1, outer);
    return resumed;
}

/* The outermost registered state that runs at or inside `limit`. */
static const State *next_registered(const RuntimeStack *stack, uint64_t limit)
{
    const State *best = NULL;
    uint64_t best_position = 0;
    pthread_t self = pthread_self();
    for (Entry *entry = entries, *end = entries + entries_used; entry < end; entry++) {
        if (!entry->state)
            continue;
        entry->readers++;
        const State *state = entry->state;
        uint64_t position = state ? position_of(stack, state, entry->thread == self) : 0;
        entry->readers--;
        if (position > best_position && position <= limit &&
            (position > 1 || limit == UINT64_MAX)) {
            best = state;
            best_position = position;
        }
    }
    return best;
}

size_t states_running(const RuntimeStack *stack, const State **found, size_t capacity)
{
    size_t count = 0;
    for (const State *state = next_registered(stack, UINT64_MAX); state && count < capacity;) {
        found[count++] = state;
        const State *resumed = resumed_by(stack, state);
        uint64_t position = state->error_jump ? state->error_jump : UINT64_MAX;
        state = resumed ? resumed : next_registered(stack, position - 1);
    }
    return count;
}
