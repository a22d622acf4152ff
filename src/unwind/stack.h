/* The stack memory of one walk, and the log of what was read from it. */
#pragma once

#include "unwind/cursor.h"
#include "unwind/source.h"

typedef struct {
    const UnwindSource *source;
    UnwindSpan window; /* begins as the source's stack; its `read_word` may move it */
    UnwindRead *reads;
    size_t reads_capacity;
    size_t read_count; /* more than the capacity, once a read has not fitted */
    uint64_t missing;  /* the address of a read that failed, or 0 */
} UnwindStack;

/* True if the word can be read without asking the source. */
static inline bool unwind_stack_holds(const UnwindStack *stack, uint64_t address)
{
    return unwind_span_holds(stack->window, address, sizeof(uint64_t)) ||
           unwind_span_holds(stack->source->stack, address, sizeof(uint64_t));
}

/* `span` must hold the word. */
static inline uint64_t unwind_span_word(UnwindSpan span, uint64_t address)
{
    uint64_t word;
    uintptr_t distance = (uintptr_t)span.data - span.address; /* a loop computes this once */
    __builtin_memcpy(&word, (const void *)(address + distance), sizeof word);
    return word;
}

bool unwind_stack_read(UnwindStack *stack, uint64_t address, uint64_t *word);
