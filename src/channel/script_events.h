/* The events of script frames. They come in two ways: an interpreter pushes and pops them, and the
 * recorder keeps its stack; or a runtime (runtime.h) weaves them into each stack that is taken. */
#pragma once

#include "channel/events.h"

typedef enum {
    EVENT_SCRIPT_PUSH = EVENT_FIRST_SCRIPT, /* its slot has the native stack */
    EVENT_SCRIPT_LINE,                      /* these three are ChannelScriptNumbers */
    EVENT_SCRIPT_POP,
    EVENT_SCRIPT_RESET, /* events were lost, so the thread's frames are not known */
    EVENT_SCRIPT_LEFT,  /* these two are the bequest of a fork */
    EVENT_SCRIPT_CLAIMED,
    /* A ChannelStack, to which the thread's pushed frames belong. It may hold woven ones. */
    EVENT_SCRIPT_STACK,
    EVENT_SCRIPT_FUNCTION, /* comes before the first stack in its lane that has the function */
    EVENT_SCRIPT_RUNTIME,  /* a runtime has started, in the folder that follows the header */
    /* A timer's stack, while perf_event measures the time. */
    EVENT_SCRIPT_TICK,
} ChannelScriptKind;

enum {
    CHANNEL_SCRIPT_TEXT_BYTES = 4096, /* with the NUL */
    CHANNEL_SCRIPT_LINE_BITS = 23,
};

/* A woven frame is this bit, then the id of its function, then its line. */
#define CHANNEL_SCRIPT_FRAME (UINT64_C(1) << 63)
#define CHANNEL_SCRIPT_LINE_MASK ((UINT64_C(1) << CHANNEL_SCRIPT_LINE_BITS) - 1)

typedef struct {
    ChannelEvent event;
    uint64_t number;
} ChannelScriptNumber;

/* For a push, or to define a woven function. */
typedef struct {
    ChannelEvent event;
    uint64_t id; /* a woven frame at line 0 */
    uint32_t line;
    uint32_t is_lua_file; /* the function's name can be read at that line of the file */
    char text[];          /* the function and the file, each with a NUL */
} ChannelScriptFunction;

_Static_assert(sizeof(ChannelScriptNumber) == 24 && sizeof(ChannelScriptFunction) == 32,
               "the agent and the recorder share these layouts");
