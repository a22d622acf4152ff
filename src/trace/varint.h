/* Writing LEB128 numbers, and the zigzag form that keeps small differences short. */
#pragma once

#include "base/vec.h"

#include <stdint.h>

typedef VEC(uint8_t) Bytes;

enum {
    VARINT_MAX_BYTES = 10
};

/* Returns the end of what it wrote. */
static inline uint8_t *varint_put(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline void varint_append(Bytes *bytes, uint64_t value)
{
    vec_reserve(bytes, VARINT_MAX_BYTES);
    bytes->count = (size_t)(varint_put(bytes->items + bytes->count, value) - bytes->items);
}

/* Encodes the step from *previous to `value`, and takes it. */
static inline uint64_t delta_encode(uint64_t *previous, uint64_t value)
{
    uint64_t step = value - *previous;
    *previous = value;
    return (step << 1) ^ (0 - (step >> 63));
}

static inline uint64_t delta_decode(uint64_t *previous, uint64_t encoded)
{
    return *previous += (encoded >> 1) ^ (0 - (encoded & 1));
}
