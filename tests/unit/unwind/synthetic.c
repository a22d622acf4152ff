#include "synthetic.h"

#include <assert.h>
#include <string.h>

#include "testing.h"

static void append(Synthetic *frames, const void *bytes, size_t size)
{
    assert(size <= sizeof frames->bytes - frames->size);
    memcpy(frames->bytes + frames->size, bytes, size);
    frames->size += size;
}

static void append_u32(Synthetic *frames, size_t value)
{
    append(frames, &(uint32_t){(uint32_t)value}, 4);
}

void synthetic_add_cie(Synthetic *frames, UnwindSpan contents)
{
    frames->cie = frames->size;
    append_u32(frames, 4 + contents.size);
    append_u32(frames, 0);
    append(frames, contents.data, contents.size);
}

static void begin_fde(Synthetic *frames, size_t size)
{
    append_u32(frames, 4 + size);
    append_u32(frames, frames->size - frames->cie);
}

void synthetic_add_fde(Synthetic *frames, UnwindSpan contents)
{
    begin_fde(frames, contents.size);
    append(frames, contents.data, contents.size);
}

void synthetic_add_function(Synthetic *frames, uint32_t start, uint32_t size,
                            UnwindSpan instructions)
{
    synthetic_add_cie(frames, BYTES("\x01zR\0\x01\x78\x10\x01\x03\x0c\x07\x08\x90\x01"));
    begin_fde(frames, 9 + instructions.size);
    append_u32(frames, start);
    append_u32(frames, size);
    append(frames, "", 1);
    append(frames, instructions.data, instructions.size);
}

UnwindTable synthetic_table(Synthetic *frames)
{
    UnwindTable table = {0};
    UnwindSpan span = {frames->bytes, frames->size, SYNTHETIC_ADDRESS};
    unwind_table_from_frames(span, frames->index, COUNT_OF(frames->index), &table);
    return table;
}
