/* What the owner of a walk supplies: the code of a process, and the memory of a stack. */
#pragma once

#include "unwind/table.h"

/* The executable module that covers some address. */
typedef struct {
    UnwindTable table; /* zeroed for code with no table, such as a JIT's */
    uint64_t bias;     /* run-time address minus the table's address */
    uint64_t entry;    /* run-time address of the ELF entry point, or 0 */
    /* Optional: the instructions, at the table's addresses. They are read only where the table
     * is silent or ambiguous, to follow stubs and prologues and to check guessed callers. */
    UnwindSpan code;
} UnwindModule;

/* Where a walk gets its code and its stack from. */
typedef struct {
    /* Called only when the cache has no rule for `address`. False: no code is known there.
     * `*module` arrives zeroed, and its table must stay readable until the walk ends; its code,
     * only until the next call. */
    bool (*find_module)(void *context, uint64_t address, UnwindModule *module);
    /* Stack memory that is read directly. */
    UnwindSpan stack;
    /* Reads a word outside `stack`; may be NULL. It may move `*stack` to spare further calls. */
    bool (*read_word)(void *context, uint64_t address, UnwindSpan *stack, uint64_t *word);
    void *context;
    /* Rules cached under one `space` are never used for another. Take a new non-zero value whenever
     * code that was there is unmapped or replaced; nothing has to be cleared. */
    uint32_t space;
    /* True if `find_module` knows JIT code too, so that any other return address is garbage. */
    bool knows_all_code;
} UnwindSource;

typedef struct {
    uint64_t address;
    uint64_t value;
} UnwindRead;
