#include "survey.h"

#include "layout.h"
#include "zones.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    ARENA_BYTES = 2 << 20,
    MACHINE_DEPTH = 4,   /* it lies within this many frames of a C function that it calls */
    COLLECTOR_DEPTH = 16 /* and within this many of the allocator */
};

typedef struct {
    char *bytes;
    size_t used;
} Arena;

Survey survey;

static const char EXERCISE[] =
    "local probe, name, watch = ...\n"
    "local function probed() probe() end\n"
    "probed()\n"
    "local function name_all(prefix, library)\n"
    "  for key, value in pairs(library) do name(prefix .. key, value) end\n"
    "end\n"
    "for key, library in pairs(package.loaded) do\n"
    "  name_all(key == '_G' and '' or key .. '.', library)\n"
    "end\n"
    "name_all('file:', getmetatable(io.stdout).__index)\n"
    "name('coroutine.wrap', coroutine.wrap(probed))\n"
    "name('string.gmatch', string.gmatch('', ''))\n"
    "name('ipairs', ipairs {})\n"
    "for _, mode in ipairs {'incremental', 'generational'} do\n"
    "  collectgarbage(mode) collectgarbage()\n"
    "  watch(true) for _ = 1, 1200 do local _ = {} end watch(false)\n"
    "end\n";
enum {
    PROBED_LINE = 2
};

static bool is_watching, has_known_layout;

static bool check_layout(lua_State *lua)
{
    const State *state = (const State *)lua;
    lua_Debug own, caller;
    if (!lua_getstack(lua, 0, &own) || !lua_getstack(lua, 1, &caller) ||
        state->type != LUA_TTHREAD || state->call != (const Call *)own.i_ci)
        return false;
    const Call *call = state->call->previous;
    if (call != (const Call *)caller.i_ci || !(state->call->status & CALL_IS_C) ||
        call->status & (CALL_IS_C | CALL_IS_FRESH) || !(call->previous->status & CALL_IS_FRESH) ||
        call->previous->previous != &state->base || state->error_jump < (uintptr_t)&own ||
        call->function < state->stack || call->function >= state->stack_end ||
        call->function->tag != (TYPE_LUA_CLOSURE | TAG_COLLECTED))
        return false;
    const Prototype *prototype = ((const Closure *)call->function->pointer)->body;
    return prototype->type == TYPE_PROTOTYPE && prototype->first_line == PROBED_LINE &&
           call->saved_pc > prototype->code &&
           call->saved_pc <= prototype->code + prototype->code_size;
}

/* The virtual machine is by far the largest of our near callers. */
static int probe(lua_State *lua)
{
    has_known_layout = check_layout(lua);
    uint64_t frames[1 + MACHINE_DEPTH];
    size_t count = survey.agent->walk(frames, 1 + MACHINE_DEPTH);
    for (size_t i = 1; i < count; i++) {
        RuntimeRange function = survey.agent->function_at(frames[i]);
        if (function.end - function.start > survey.machine.end - survey.machine.start)
            survey.machine = function;
    }
    survey.interpreter = survey.agent->module_at(survey.machine.start);
    return 0;
}

static void add_builtin(const char *name, lua_CFunction function)
{
    if (function && survey.builtin_count < SURVEY_MAX_BUILTINS) {
        Builtin *builtin = &survey.builtins[survey.builtin_count++];
        builtin->address = (uintptr_t)function;
        snprintf(builtin->name, sizeof builtin->name, "%s", name);
    }
}

static int name(lua_State *lua)
{
    add_builtin(lua_tostring(lua, 1), lua_tocfunction(lua, 2));
    return 0;
}

static int watch(lua_State *lua)
{
    is_watching = lua_toboolean(lua, 1);
    return 0;
}

static void note_collector(void)
{
    uint64_t frames[COLLECTOR_DEPTH];
    size_t count = survey.agent->walk(frames, COLLECTOR_DEPTH), i = 1;
    while (i < count && !runtime_range_has(survey.machine, frames[i]))
        i++;
    if (i >= count || survey_is_collector(frames[i - 1]))
        return;
    for (size_t free = 0; free < SURVEY_MAX_COLLECTORS; free++) {
        if (!survey.collectors[free].end) {
            survey.collectors[free] = survey.agent->function_at(frames[i - 1]);
            return;
        }
    }
}

/* The program's heap is left as it was. While we watch, only the collector frees anything. */
static void *allocate(void *context, void *block, size_t old_size, size_t size)
{
    Arena *arena = context;
    if (!size && block && is_watching)
        note_collector();
    if (!size || size > ARENA_BYTES - arena->used)
        return NULL;
    void *fresh = arena->bytes + arena->used;
    arena->used += (size + sizeof(max_align_t) - 1) / sizeof(max_align_t) * sizeof(max_align_t);
    return block ? memcpy(fresh, block, old_size < size ? old_size : size) : fresh;
}

static int open_libraries(lua_State *lua)
{
    luaL_openlibs(lua);
    return 0;
}

static int by_address(const void *a, const void *b)
{
    uint64_t x = ((const Builtin *)a)->address, y = ((const Builtin *)b)->address;
    return (x > y) - (x < y);
}

static bool exercise(Arena *arena)
{
    lua_State *lua = lua_newstate(allocate, arena);
    if (!lua)
        return false;
    lua_pushcfunction(lua, open_libraries);
    bool has_run = lua_pcall(lua, 0, 0, 0) == LUA_OK && luaL_loadstring(lua, EXERCISE) == LUA_OK;
    if (has_run) {
        lua_pushcfunction(lua, probe);
        lua_pushcfunction(lua, name);
        lua_pushcfunction(lua, watch);
        has_run = lua_pcall(lua, 3, 0, 0) == LUA_OK;
    }
    is_watching = false;
    lua_close(lua);
    return has_run;
}

bool survey_run(void)
{
    Arena arena = {.bytes = mmap(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    if (arena.bytes == MAP_FAILED)
        return false;
    bool has_run = exercise(&arena);
    munmap(arena.bytes, ARENA_BYTES);

    survey.binding = survey.agent->module_at((uintptr_t)probe);
    for (const luaL_Reg *caller = ZONES_CALLERS; caller->name; caller++)
        add_builtin(caller->name, caller->func);
    qsort(survey.builtins, survey.builtin_count, sizeof(Builtin), by_address);
    return has_run && has_known_layout && survey.machine.end;
}

const char *survey_builtin(uint64_t address)
{
    const Builtin key = {.address = address};
    const Builtin *found =
        bsearch(&key, survey.builtins, survey.builtin_count, sizeof key, by_address);
    return found ? found->name : NULL;
}

bool survey_is_collector(uint64_t address)
{
    for (size_t i = 0; i < SURVEY_MAX_COLLECTORS; i++) {
        if (runtime_range_has(survey.collectors[i], address))
            return true;
    }
    return false;
}
