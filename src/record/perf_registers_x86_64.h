/* The user registers that a sample carries. */
#pragma once

#include "unwind/registers.h"

#include <asm/perf_regs.h>

/* AX to IP and R8 to R15: hand-written code may keep its frame in any of them. */
#define PERF_USER_REGISTERS (UINT64_C(0x1ff) | UINT64_C(0xff) << PERF_REG_X86_R8)

/* The DWARF number of each, in the order that the kernel writes them. */
static const uint8_t PERF_REGISTER_ORDER[UNWIND_REGISTER_COUNT] = {
    0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15,
};
