/* Walks a stack whose frame pointer (FP) is not known, as that of a blocked thread is not. */
#pragma once

#include "unwind/calls.h"
#include "unwind/walk.h"

enum {
    /* How far above its SP a frame is looked for. */
    UNWIND_SEARCH_BYTES = (1 << 20) + (64 << 10),
    UNWIND_SEARCH_SHAPE_BITS = 8,
};

/* Where a frame can be, for one PC. Private to unwind/. */
typedef struct {
    uint64_t address;
    uint32_t space;
    bool needs_fp;
    int32_t return_offset; /* from FP to the return address */
    uint64_t start;        /* of the function */
    uint64_t end;
    UnwindFrameSize size;
} UnwindShape;

/* What searches have learnt about code. Begins as zeroes, but for `calls.find_table`. */
typedef struct {
    UnwindCalls calls;
    UnwindShape shapes[1 << UNWIND_SEARCH_SHAPE_BITS];
} UnwindSearch;

/* As unwind_walk, but where a frame needs FP and no callee has saved it, looks for the frame on the
 * stack. The walk stays cut there unless the code singles out one place.
 * A walk that needed a search is not repeatable.
 *
 * The stack must hold still. The source's `read_word` must reach all of the process's memory, code
 * included, and fail where there is none. A search serves one walk at a time. */
void unwind_search_walk(UnwindSearch *search, UnwindCache *cache, const UnwindSource *source,
                        const UnwindRegisters *registers, bool pc_is_return, UnwindWalk *walk);
