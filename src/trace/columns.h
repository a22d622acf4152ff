/* Events that come by the million share one record, in two columns. What happened repeats, and
 * compresses to almost nothing once the times, which are noise, are kept out of its way. */
#pragma once

#include "trace/schema.h"

typedef struct {
    Bytes times;
    Bytes facts;
} Columns;

static inline size_t columns_size(const Columns *columns)
{
    return columns->times.count + columns->facts.count;
}

/* Appends them as a record's payload, and empties them. */
static inline void columns_take(Columns *columns, Bytes *payload)
{
    varint_append(payload, columns->times.count);
    vec_append(payload, columns->times.items, columns->times.count);
    varint_append(payload, columns->facts.count);
    vec_append(payload, columns->facts.items, columns->facts.count);
    columns->times.count = columns->facts.count = 0;
}

static inline void columns_clear(Columns *columns)
{
    vec_clear(&columns->times);
    vec_clear(&columns->facts);
}

typedef struct {
    Cursor times;
    Cursor facts;
} ColumnsReader;

static inline ColumnsReader columns_open(Cursor payload)
{
    ColumnsReader reader;
    reader.times = cursor_take(&payload, cursor_varint(&payload));
    reader.facts = cursor_take(&payload, cursor_varint(&payload));
    return reader;
}

static inline bool columns_have_more(const ColumnsReader *reader)
{
    return cursor_left(&reader->times) || reader->times.failed;
}
