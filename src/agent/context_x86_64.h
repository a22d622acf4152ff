/* Gets at the registers that a walk starts from. */
#pragma once

#include "unwind/registers.h"

#include <ucontext.h>

/* The registers at this very place. They are good for as long as the calling function runs. */
__attribute__((always_inline)) static inline void context_here(UnwindRegisters *registers)
{
    uint64_t pc;
    __asm__ volatile("lea 0(%%rip), %0\n\t"
                     "mov %%rbx, 8*3(%1)\n\t"
                     "mov %%rbp, 8*6(%1)\n\t"
                     "mov %%rsp, 8*7(%1)\n\t"
                     "mov %%r12, 8*12(%1)\n\t"
                     "mov %%r13, 8*13(%1)\n\t"
                     "mov %%r14, 8*14(%1)\n\t"
                     "mov %%r15, 8*15(%1)"
                     : "=&a"(pc)
                     : "c"(registers->value)
                     : "memory");
    registers->value[UNWIND_REGISTER_PC] = pc;
    registers->known = 1 << 3 | 1 << 6 | 1 << 7 | 0xf << 12 | 1 << UNWIND_REGISTER_PC;
}

static inline void context_from_signal(const ucontext_t *context, UnwindRegisters *registers)
{
    static const uint8_t IN_DWARF_ORDER[UNWIND_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    for (int i = 0; i < UNWIND_REGISTER_COUNT; i++)
        registers->value[i] = (uint64_t)context->uc_mcontext.gregs[IN_DWARF_ORDER[i]];
    registers->known = (1 << UNWIND_REGISTER_COUNT) - 1;
}

enum {
    CONTEXT_PRESERVED_COUNT = 6
};

/* The registers that a call leaves as they were. */
static inline void context_preserved(const UnwindRegisters *registers,
                                     uint64_t values[CONTEXT_PRESERVED_COUNT])
{
    static const uint8_t NUMBERS[CONTEXT_PRESERVED_COUNT] = {3, 6, 12, 13, 14, 15};
    for (int i = 0; i < CONTEXT_PRESERVED_COUNT; i++)
        values[i] = registers->value[NUMBERS[i]];
}
