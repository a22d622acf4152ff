/* Unwinds a user stack from outside: a copy that came with a kernel sample, or a blocked thread's.
 */
#pragma once

#include "record/stacks.h"
#include "unwind/walk.h"

typedef struct SampleUnwinder SampleUnwinder;

/* Free it with g_free. */
SampleUnwinder *sample_unwinder_new(StackBuilder *stacks);

/* `limit_bytes` is the most that the kernel was asked to copy. */
StackId sample_unwinder_run(SampleUnwinder *unwinder, Process *process,
                            const UnwindRegisters *registers, UnwindSpan stack, size_t limit_bytes);

/* Reads the stack from the thread, as far as the walk needs it. */
StackId sample_unwinder_run_blocked(SampleUnwinder *unwinder, const Thread *thread,
                                    const UnwindRegisters *registers);
