/* The x86-64 part of machine.h. */
#pragma once

#include "unwind/rule.h"

enum {
    UNWIND_REGISTER_RESULT = 0, /* RAX */
    UNWIND_RED_ZONE_BYTES = 128,
    /* glibc's clone and clone3 have no FDE for: syscall; test; jl error; jz new_thread; ret. */
    UNWIND_CLONE_GAP_BYTES = 10,
};

static inline uint64_t unwind_machine_return_slot(UnwindRule rule, uint64_t cfa)
{
    (void)rule;
    return cfa - UNWIND_WORD_BYTES;
}

/* For a function that has put nothing on the stack. */
static inline UnwindRule unwind_machine_leaf_rule(UnwindRuleKind kind)
{
    return (UnwindRule){.cfa_words = 1, .kind = (uint8_t)kind};
}

/* For a function whose FP points at its caller's FP, with the return address above. */
static inline UnwindRule unwind_machine_chain_rule(UnwindRuleKind kind)
{
    return (UnwindRule){.cfa_words = 2, .fp_words = 2, .kind = (uint8_t)kind};
}
