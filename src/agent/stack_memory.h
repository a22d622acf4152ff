/* Reads this thread's stack without ever faulting, however wrong a table or a frame pointer is.
 *
 * A page is read only once it is known to be readable: it holds the stack pointer, the kernel has
 * just read from it for us, or an earlier walk showed it to be part of the thread's own stack. */
#pragma once

#include "unwind/walk.h"

/* For UnwindSource.stack, in a walk that starts at `sp`. */
UnwindSpan stack_memory_known(uint64_t sp);

/* For UnwindSource.read_word. */
bool stack_memory_read(void *context, uint64_t address, UnwindSpan *stack, uint64_t *word);

/* Learns from a finished walk that started at `sp`. */
void stack_memory_learn(uint64_t sp, const UnwindWalk *walk);
