/* This process as the source of a walk. Signal-safe. */
#pragma once

#include <ucontext.h>

#include "unwind/walk.h"

bool self_find_module(void *context, uint64_t address, UnwindModule *module);

/* The same, for an owner that supplies no instructions. */
bool self_find_module_without_code(void *context, uint64_t address, UnwindModule *module);

/* Reads the stack from `sp` upward, and nothing else. */
UnwindSource self_source(uint64_t sp);

UnwindRegisters self_registers(const ucontext_t *context);
