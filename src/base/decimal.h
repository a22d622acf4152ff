/* Integers as text, for output that has too many of them for printf. */
#pragma once

#include <glib.h>
#include <stdint.h>

static inline void decimal_append(GString *text, int64_t value)
{
    char digits[sizeof "-9223372036854775808"];
    char *end = digits + sizeof digits, *at = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--at = '-';
    g_string_append_len(text, at, end - at);
}
