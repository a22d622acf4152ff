/* cmocka, after the headers that it needs. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "unwind/table.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The bytes of a string literal, without its terminator. */
#define BYTES(literal) ((UnwindSpan){(const uint8_t *)(literal), sizeof(literal) - 1, 0})

#define TEST(name) static void name(void **state __attribute__((unused)))
