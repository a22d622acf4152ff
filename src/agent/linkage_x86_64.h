/* The relocations that put a function's address into a slot. */
#pragma once

#include <elf.h>

enum {
    RELOCATION_CALL = R_X86_64_JUMP_SLOT,
    RELOCATION_ADDRESS = R_X86_64_GLOB_DAT,
    RELOCATION_DATA = R_X86_64_64,
};
