/* Between the agent and a binding that can read a language runtime's stack. The agent calls the
 * binding whenever it takes a stack, so from signal handlers and from inside malloc. */
#pragma once

#include "channel/script_events.h"

#include <stdbool.h>
#include <stddef.h>

/* Set by `sonde record --lua` to the LUA_INIT_5_4 that it has displaced. */
#define RUNTIME_LUA_INIT_VARIABLE "SONDE_LUA_INIT"

enum {
    RUNTIME_PROTOCOL = 1,
    RUNTIME_SCRATCH_BYTES = 32 << 10,
};

typedef struct {
    uint64_t start;
    uint64_t end;
} RuntimeRange;

static inline bool runtime_range_has(RuntimeRange range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* One stack of the calling thread. Frames are leaf first. */
typedef struct {
    const uint64_t *native;
    size_t native_count;
    RuntimeRange stack;        /* from the stack pointer to that of the last native frame */
    const uint64_t *registers; /* those that calls preserve */
    size_t register_count;
    bool is_interrupted; /* by a signal, at any instruction */
    void *scratch;

    uint64_t *woven; /* the result, with room for CHANNEL_MAX_FRAMES */
    size_t woven_count;
    bool is_cut;
} RuntimeStack;

typedef struct {
    const char *name;
    const char *file;
    uint32_t line;
    bool is_lua_file;
} RuntimeFunction;

typedef struct {
    /* Calls `prepare`, whose allocations are not recorded, and if that succeeds starts to call
     * `weave`, which returns false to leave a stack as it is. */
    bool (*start)(bool (*prepare)(void), bool (*weave)(RuntimeStack *stack));
    /* Makes timers sample this thread, and all that start later. */
    void (*sample_thread)(void);
    /* For `prepare`: the caller's native stack. Returns the number of frames. */
    size_t (*walk)(uint64_t *frames, size_t capacity);

    /* The rest are signal-safe. What is not known gives an empty range. */
    RuntimeRange (*function_at)(uint64_t address);
    RuntimeRange (*module_at)(uint64_t address);
    bool (*is_readable)(uint64_t address); /* the aligned word there */
    /* For `weave`. A function must be defined before its id is used, unless it is known. */
    bool (*is_known)(RuntimeStack *stack, uint64_t id);
    void (*define)(RuntimeStack *stack, uint64_t id, const RuntimeFunction *function);
} RuntimeServices;

#ifndef RUNTIME_LINKAGE
#define RUNTIME_LINKAGE __attribute__((visibility("default")))
#endif

/* NULL outside a recording, or for another protocol. */
RUNTIME_LINKAGE const RuntimeServices *sonde_agent_runtime(uint32_t protocol);
