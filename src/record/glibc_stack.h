/* Recognises the stack that glibc mapped for a thread, whether or not that thread still runs. */
#pragma once

#include <stdint.h>

/* If a stack ends at the page boundary `top`, where it begins, with its guard. Otherwise 0. */
uint64_t glibc_stack_bottom(uint32_t tid, uint64_t top);
