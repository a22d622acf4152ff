/* Walks one stack, live or copied, from its registers to its root. Signal-safe. */
#pragma once

#include "unwind/cache.h"
#include "unwind/registers.h"
#include "unwind/source.h"

typedef enum {
    UNWIND_END_ROOT,       /* whole: reached the entry of a process, thread or fiber */
    UNWIND_END_UNREADABLE, /* cut: needed the stack word at `unreadable_address` */
    UNWIND_END_NO_RULE,    /* cut: no table, and no believable frame pointer */
    UNWIND_END_FULL,       /* cut: more frames than `capacity` */
} UnwindEnd;

typedef struct {
    /* Set by the caller. */
    /* Leaf first. A caller's address is its return address minus one. A signal trampoline and a
     * fiber's entry made no call, so theirs is the return address itself. */
    uint64_t *frames;
    size_t capacity;
    UnwindRead *reads; /* optional: receives the words that decided the walk, in the order read */
    size_t reads_capacity;

    /* Set by the walk. */
    size_t count;
    UnwindEnd end;
    uint64_t unreadable_address;
    uint64_t root_sp;    /* the stack pointer in the last frame */
    bool crossed_signal; /* passed a signal frame or moved down, so perhaps to another stack */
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
