/* The registers that unwinding follows, in DWARF's numbering for x86-64. */
#pragma once

#include <stdint.h>

enum {
    UNWIND_REGISTER_FP = 6,
    UNWIND_REGISTER_SP = 7,
    UNWIND_REGISTER_PC = 16,
    UNWIND_REGISTER_COUNT = 17,
};

/* RBX, RBP and R12 to R15: a function with no rule for one of these has left it alone. */
enum {
    UNWIND_CALLEE_SAVED = 1 << 3 | 1 << 6 | 0xf << 12
};

typedef struct {
    uint64_t value[UNWIND_REGISTER_COUNT];
    uint32_t known; /* bit n: value[n] is valid. PC and SP always must be. */
} UnwindRegisters;
