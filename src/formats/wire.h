/* The wire format of protocol buffers: a message is a run of numbered fields. */
#pragma once

#include "base/cursor.h"

#include <glib.h>

typedef enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED32 = 5,
} WireType;

typedef struct {
    uint64_t number;
    WireType type;
    uint64_t value; /* of a WIRE_VARINT */
    Cursor bytes;   /* the value as it is encoded, so one number reads like a packed list */
} WireField;

typedef enum {
    WIRE_OK,
    WIRE_CUT_SHORT,
    WIRE_INVALID,
} WireStatus;

/* cursor_varint(), with no loop for the sizes that ids have. */
static inline uint64_t wire_varint(Cursor *cursor)
{
    const uint8_t *at = cursor->at;
    if (G_LIKELY(cursor_left(cursor) >= 3)) {
        uint32_t second = at[0] >> 7, third = second & at[1] >> 7;
        if (G_LIKELY(!(third & at[2] >> 7))) {
            cursor->at += 1 + second + third;
            return (at[0] & 0x7fu) | (at[1] & 0x7fu & -second) << 7 | (at[2] & -third) << 14;
        }
    }
    return cursor_varint(cursor);
}

static inline WireStatus wire_read_field(Cursor *message, WireField *field)
{
    uint64_t tag = cursor_varint(message);
    field->number = tag >> 3;
    field->type = (WireType)(tag & 7);
    field->value = 0;
    const uint8_t *start = message->at;
    switch (field->type) {
    case WIRE_VARINT:
        field->value = cursor_varint(message);
        field->bytes = cursor_over(start, (size_t)(message->at - start));
        break;
    case WIRE_BYTES:
        field->bytes = cursor_take(message, cursor_varint(message));
        break;
    case WIRE_FIXED64:
    case WIRE_FIXED32:
        field->bytes = cursor_take(message, field->type == WIRE_FIXED64 ? 8 : 4);
        break;
    default:
        return WIRE_INVALID;
    }
    return message->failed ? WIRE_CUT_SHORT : field->number ? WIRE_OK : WIRE_INVALID;
}

/* How many numbers end in a packed list. Reading it never gives more. */
static inline size_t wire_count_varints(Cursor list)
{
    const uint64_t ONES = 0x0101010101010101;
    size_t count = 0;
    while (cursor_left(&list) >= sizeof(uint64_t))
        count += (~cursor_u64(&list) >> 7 & ONES) * ONES >> 56;
    while (list.at < list.end)
        count += *list.at++ < 0x80;
    return count;
}
