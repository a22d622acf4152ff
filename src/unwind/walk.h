/* Walks one stack, live or copied, from its registers to its root. Signal-safe. */
#pragma once

#include "unwind/cache.h"
#include "unwind/registers.h"
#include "unwind/table.h"

/* The executable module that covers some address. */
typedef struct {
    UnwindTable table; /* zeroed for code with no table, such as a JIT's */
    uint64_t bias;     /* run-time address minus the table's address */
    uint64_t entry;    /* run-time address of the ELF entry point, or 0 */
} UnwindModule;

/* Where a walk gets its code and its stack from. */
typedef struct {
    /* Called only when the cache has no rule for `address`. False: no code is known there. */
    bool (*find_module)(void *context, uint64_t address, UnwindModule *module);
    /* Stack memory that is read directly. */
    UnwindSpan stack;
    /* Reads a word outside `stack`; may be NULL. It may move `*stack` to spare further calls. */
    bool (*read_word)(void *context, uint64_t address, UnwindSpan *stack, uint64_t *word);
    void *context;
    /* Rules cached under one `space` are never used for another. Take a new non-zero value whenever
     * code that was there is unmapped or replaced; nothing has to be cleared. */
    uint32_t space;
} UnwindSource;

typedef enum {
    UNWIND_END_ROOT,       /* whole: reached the entry of a process, thread or fiber */
    UNWIND_END_UNREADABLE, /* cut: needed the stack word at `unreadable_address` */
    UNWIND_END_NO_RULE,    /* cut: no table, and no believable frame pointer */
    UNWIND_END_FULL,       /* cut: more frames than `capacity` */
} UnwindEnd;

typedef struct {
    uint64_t address;
    uint64_t value;
} UnwindRead;

typedef struct {
    /* Set by the caller. */
    uint64_t *frames; /* leaf first; a caller's address is its return address minus one */
    size_t capacity;
    UnwindRead *reads; /* optional: receives the words that decided the walk, in the order read */
    size_t reads_capacity;

    /* Set by the walk. */
    size_t count;
    UnwindEnd end;
    uint64_t unreadable_address;
    uint64_t root_sp;    /* the stack pointer in the last frame */
    bool crossed_signal; /* passed a signal frame, so perhaps from one stack to another */
    /* True if the walk reached the root by compact rules alone and `reads` held everything. Another
     * walk from the same PC and SP (and FP, if `used_initial_fp`) then gives the same frames if
     * each of those words still matches. Checked in order, no read is one that the walk would not
     * have made. A saved frame pointer is listed only if a later frame depends on it. */
    bool repeatable;
    bool used_initial_fp;
    size_t read_count;
} UnwindWalk;

/* `pc_is_return` says that the PC is a return address, and not an interrupted instruction.
 * A cache serves one walk at a time. Uses under 1 KiB of stack. */
void unwind_walk(UnwindCache *cache, const UnwindSource *source, const UnwindRegisters *registers,
                 bool pc_is_return, UnwindWalk *walk);
