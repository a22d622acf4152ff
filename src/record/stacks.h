/* Turns run-time addresses into the trace's stacks. */
#pragma once

#include "record/tasks.h"

typedef struct StackStep StackStep;

typedef struct {
    Journal *journal;
    uint32_t segment;
    StackStep *steps; /* a cache: from these callers, this address gave this stack */
} StackBuilder;

void stacks_init(StackBuilder *builder, Journal *journal);
void stacks_clear(StackBuilder *builder);

/* `addresses` are leaf first. A stack that is cut gets LABEL_CUT for a root. */
StackId stacks_of_user(StackBuilder *builder, Process *process, const uint64_t *addresses,
                       size_t count, bool is_cut);

StackId stacks_add_address(StackBuilder *builder, Process *process, StackId callers,
                           uint64_t address);

/* The cache's place for the stack in which `callers` called `word`. Fill it if it holds none. */
StackId *stacks_step(StackBuilder *builder, const Process *process, StackId callers, uint64_t word);

/* Puts the kernel's frames, as perf_event gives them, on top of `callers`. */
StackId stacks_add_kernel(StackBuilder *builder, StackId callers, const uint64_t *addresses,
                          size_t count);
