/* Checked reading of a span. A read past the end gives zero and sets `failed`, so a parser checks
 * once, after a group of reads. Unlike the cursor of base/, it knows the address of each byte,
 * which relative pointers need. Tables are little-endian, as is every processor that we run on. */
#pragma once

#include "unwind/table.h"

typedef struct {
    UnwindSpan rest;
    bool failed;
} UnwindCursor;

static inline bool unwind_span_holds(UnwindSpan span, uint64_t address, size_t size)
{
    return span.size >= size && address - span.address <= span.size - size;
}

static inline void unwind_cursor_fail(UnwindCursor *cursor)
{
    cursor->rest.size = 0;
    cursor->failed = true;
}

/* Splits off the next `size` bytes, or nothing if there are fewer. */
static inline UnwindSpan unwind_cursor_take(UnwindCursor *cursor, uint64_t size)
{
    UnwindSpan part = {.address = cursor->rest.address};
    if (size > cursor->rest.size) {
        unwind_cursor_fail(cursor);
    } else if (size > 0) {
        part.data = cursor->rest.data;
        part.size = size;
        cursor->rest =
            (UnwindSpan){part.data + size, cursor->rest.size - size, part.address + size};
    }
    return part;
}

/* A cursor from `address` to the end of `span`. */
static inline UnwindCursor unwind_cursor_at(UnwindSpan span, uint64_t address)
{
    UnwindCursor cursor = {.rest = span};
    unwind_cursor_take(&cursor, address - span.address);
    return cursor;
}

/* `size` is 1 to 8. */
static inline uint64_t unwind_cursor_unsigned(UnwindCursor *cursor, size_t size)
{
    uint64_t value = 0;
    UnwindSpan bytes = unwind_cursor_take(cursor, size);
    if (bytes.size > 0)
        __builtin_memcpy(&value, bytes.data, size);
    return value;
}

/* Signed values come back in two's complement, so that sums of untrusted ones merely wrap. */
static inline uint64_t unwind_sign_extend(uint64_t value, size_t bits)
{
    uint64_t sign = UINT64_C(1) << ((bits - 1) & 63);
    return (value ^ sign) - sign;
}

static inline uint64_t unwind_cursor_signed(UnwindCursor *cursor, size_t size)
{
    return unwind_sign_extend(unwind_cursor_unsigned(cursor, size), size * 8);
}

static inline uint8_t unwind_cursor_byte(UnwindCursor *cursor)
{
    return (uint8_t)unwind_cursor_unsigned(cursor, 1);
}

static inline uint64_t unwind_cursor_leb(UnwindCursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (size_t bits = 7; bits <= 70; bits += 7) {
        uint8_t byte = unwind_cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << (bits - 7);
        if (byte < 0x80)
            return is_signed && bits < 64 ? unwind_sign_extend(value, bits) : value;
    }
    unwind_cursor_fail(cursor);
    return 0;
}

static inline uint64_t unwind_cursor_uleb(UnwindCursor *cursor)
{
    return unwind_cursor_leb(cursor, false);
}

static inline uint64_t unwind_cursor_sleb(UnwindCursor *cursor)
{
    return unwind_cursor_leb(cursor, true);
}

/* Splits off bytes that follow their own length. */
static inline UnwindSpan unwind_cursor_block(UnwindCursor *cursor)
{
    uint64_t size = unwind_cursor_uleb(cursor);
    return unwind_cursor_take(cursor, size);
}
