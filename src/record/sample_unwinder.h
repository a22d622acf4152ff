/* Unwinds the copy of a user stack that came with a kernel sample. */
#pragma once

#include "record/stacks.h"
#include "unwind/walk.h"

typedef struct SampleUnwinder SampleUnwinder;

/* `copy_limit_bytes` is the most that the kernel was asked to copy. Free it with g_free. */
SampleUnwinder *sample_unwinder_new(StackBuilder *stacks, size_t copy_limit_bytes);

StackId sample_unwinder_run(SampleUnwinder *unwinder, Process *process,
                            const UnwindRegisters *registers, UnwindSpan stack);
