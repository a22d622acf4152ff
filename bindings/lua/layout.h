/* The parts of Lua's private structures that we read, as they are from 5.4.3 on. survey.c checks
 * them against the Lua that is running. Nothing is ever written through them. */
#pragma once

#include <lua.h>
#include <stdint.h>

enum {
    TYPE_LUA_CLOSURE = LUA_TFUNCTION,
    TYPE_C_FUNCTION = LUA_TFUNCTION | 1 << 4,
    TYPE_C_CLOSURE = LUA_TFUNCTION | 2 << 4,
    TYPE_PROTOTYPE = LUA_NUMTYPES + 1,
    TAG_COLLECTED = 1 << 6, /* added to the type in a value */

    CALL_IS_C = 1 << 1,
    CALL_IS_FRESH = 1 << 2, /* the virtual machine was entered anew for it */

    SPARE_SLOTS = 5, /* beyond the end of a stack */
};

typedef struct {
    const void *pointer;
    uint8_t tag;
} Value;

typedef struct Call {
    const Value *function; /* its arguments follow it */
    const Value *top;
    const struct Call *previous; /* NULL in the base, which is no real call */
    const struct Call *next;
    const uint32_t *saved_pc;
    uint64_t unread[2];
    int32_t unread_too;
    int16_t result_count;
    uint16_t status;
} Call;

typedef struct {
    const void *next;
    uint8_t type;
    uint8_t unread[7];
    const Value *top;
    const void *shared;
    const Call *call;
    const Value *stack_end;
    const Value *stack;
    const void *unread_too[4];
    uint64_t error_jump; /* on the native stack, during a protected call or a resume; else 0 */
    Call base;
} State;

typedef struct {
    const void *next;
    uint8_t type;
    uint8_t marks;
    uint8_t parameter_count;
    int32_t unread[3];
    int32_t code_size;
    int32_t unread_too[4];
    int32_t first_line;
    int32_t last_line;
    const void *constants;
    const uint32_t *code;
} Prototype;

typedef struct {
    const void *next;
    uint8_t type;
    uint8_t marks;
    uint8_t upvalue_count;
    const void *unread;
    const void *body;    /* a Prototype, or a C function */
    Value first_upvalue; /* of a C closure */
} Closure;
