/* Tells locks from conditions by the names on a wait's stack.
 *
 * The recorder sees only a futex and a value, and has no names yet. That misses the locks that do
 * not sleep on a 2, and takes a counter that happens to be at 2 for a lock. */
#pragma once

#include "model/wait_list.h"

typedef struct {
    WaitCause cause;
    const char *object; /* the stack table's; "" for a lock whose address is not known */
} WaitTarget;

/* The scene's own cause and object, unless its stack says better. */
WaitTarget wait_locks_target(const StackTable *table, const WaitScene *scene);

/* A WrapperTest for the sites of waits: the system, and the libraries that locks come from. */
bool wait_locks_is_wrapper(const Module *module, const FrameSymbol *symbol);
