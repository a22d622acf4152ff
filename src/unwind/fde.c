#include "unwind/fde.h"

#include "unwind/registers.h"

static uint64_t read_format(UnwindCursor *cursor, uint8_t encoding)
{
    switch (encoding & UNWIND_POINTER_FORMAT_MASK) {
    case UNWIND_POINTER_NATIVE:
    case UNWIND_POINTER_SIGNED:
    case UNWIND_POINTER_U64:
    case UNWIND_POINTER_S64:
        return unwind_cursor_unsigned(cursor, 8);
    case UNWIND_POINTER_ULEB:
        return unwind_cursor_uleb(cursor);
    case UNWIND_POINTER_U16:
        return unwind_cursor_unsigned(cursor, 2);
    case UNWIND_POINTER_U32:
        return unwind_cursor_unsigned(cursor, 4);
    case UNWIND_POINTER_SLEB:
        return unwind_cursor_sleb(cursor);
    case UNWIND_POINTER_S16:
        return unwind_cursor_signed(cursor, 2);
    case UNWIND_POINTER_S32:
        return unwind_cursor_signed(cursor, 4);
    default:
        unwind_cursor_fail(cursor);
        return 0;
    }
}

uint64_t unwind_fde_pointer(UnwindCursor *cursor, uint8_t encoding, uint64_t base)
{
    uint64_t here = cursor->rest.address;
    switch (encoding & (UNWIND_POINTER_BASE_MASK | UNWIND_POINTER_INDIRECT)) {
    case UNWIND_POINTER_ABSOLUTE:
        return read_format(cursor, encoding);
    case UNWIND_POINTER_FROM_HERE:
        return here + read_format(cursor, encoding);
    case UNWIND_POINTER_FROM_TEXT:
    case UNWIND_POINTER_FROM_DATA:
    case UNWIND_POINTER_FROM_FUNCTION:
        return base + read_format(cursor, encoding);
    case UNWIND_POINTER_ALIGNED:
        unwind_cursor_take(cursor, -here % 8);
        return read_format(cursor, encoding);
    default:
        unwind_cursor_fail(cursor);
        return 0;
    }
}

UnwindSpan unwind_fde_next_record(UnwindCursor *cursor)
{
    uint64_t size = unwind_cursor_unsigned(cursor, 4);
    if (size == UINT32_MAX)
        size = unwind_cursor_unsigned(cursor, 8);
    return unwind_cursor_take(cursor, size);
}

static UnwindCursor open_record(UnwindSpan frames, uint64_t address)
{
    UnwindCursor cursor = unwind_cursor_at(frames, address);
    return (UnwindCursor){.rest = unwind_fde_next_record(&cursor)};
}

/* Each letter after the 'z' names the next field of `data`. */
static bool parse_augmentation(UnwindCursor *letters, UnwindCursor *data, UnwindFde *fde)
{
    for (;;) {
        switch (unwind_cursor_byte(letters)) {
        case '\0':
            return !data->failed;
        case 'R':
            fde->pointer_encoding = unwind_cursor_byte(data);
            break;
        case 'P': /* the personality routine, which only exceptions need */
            unwind_fde_pointer(data, unwind_cursor_byte(data) % UNWIND_POINTER_INDIRECT, 0);
            break;
        case 'L': /* the encoding of that routine's data */
            unwind_cursor_byte(data);
            break;
        case 'S':
            fde->is_signal_frame = true;
            break;
        default: /* a field of unknown size hides those after it, but not the instructions */
            return !data->failed;
        }
    }
}

static bool parse_cie(UnwindCursor *cie, UnwindFde *fde)
{
    uint64_t id = unwind_cursor_unsigned(cie, 4);
    uint8_t version = unwind_cursor_byte(cie);
    if (id != 0 || (version != 1 && version != 3 && version != 4))
        return false;

    UnwindCursor letters = *cie;
    while (unwind_cursor_byte(cie) != '\0')
        continue;
    if (version == 4)
        unwind_cursor_take(cie, 2); /* the sizes of an address and of a segment selector */

    fde->code_factor = unwind_cursor_uleb(cie);
    fde->data_factor = unwind_cursor_sleb(cie);
    uint64_t return_column = version == 1 ? unwind_cursor_byte(cie) : unwind_cursor_uleb(cie);
    if (return_column >= UNWIND_REGISTER_COUNT)
        return false;
    fde->return_column = (uint8_t)return_column;
    fde->pointer_encoding = UNWIND_POINTER_NATIVE;
    fde->is_signal_frame = false;

    uint8_t first_letter = unwind_cursor_byte(&letters);
    fde->has_augmentation_data = first_letter == 'z';
    if (fde->has_augmentation_data) {
        UnwindCursor data = {.rest = unwind_cursor_block(cie)};
        if (!parse_augmentation(&letters, &data, fde))
            return false;
    } else if (first_letter != '\0') {
        return false;
    }
    fde->common_instructions = cie->rest;
    return !cie->failed;
}

bool unwind_fde_parse(UnwindSpan frames, uint64_t address, UnwindFde *fde)
{
    UnwindCursor record = open_record(frames, address);
    uint64_t here = record.rest.address;
    uint64_t distance_to_cie = unwind_cursor_unsigned(&record, 4);
    if (distance_to_cie == 0)
        return false;
    UnwindCursor cie = open_record(frames, here - distance_to_cie);
    if (!parse_cie(&cie, fde))
        return false;

    /* 64-bit ABIs define no text or data base for .eh_frame. */
    fde->start = unwind_fde_pointer(&record, fde->pointer_encoding, 0);
    fde->end = fde->start + read_format(&record, fde->pointer_encoding);
    if (fde->has_augmentation_data)
        unwind_cursor_block(&record);
    fde->instructions = record.rest;
    return !record.failed && fde->start <= fde->end;
}

/* The number of index entries whose function starts at or before `address`. */
static size_t count_up_to(const UnwindTable *table, uint64_t address)
{
    int64_t wanted = (int64_t)(address - table->index_base);
    size_t low = 0;
    size_t high = table->index_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->index[middle].function <= wanted)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool parse_indexed(const UnwindTable *table, size_t position, UnwindFde *fde)
{
    uint64_t address = table->index_base + (uint64_t)table->index[position].fde;
    return unwind_fde_parse(table->frames, address, fde);
}

bool unwind_fde_find(const UnwindTable *table, uint64_t address, UnwindFde *fde)
{
    size_t count = count_up_to(table, address);
    if (count == 0 || !parse_indexed(table, count - 1, fde))
        return false;
    /* An empty function shares its address with the next one, and may be sorted after it. */
    if (fde->start == fde->end && count > 1 && !parse_indexed(table, count - 2, fde))
        return false;
    return fde->start <= address && address < fde->end;
}

bool unwind_fde_find_next(const UnwindTable *table, uint64_t address, UnwindFde *fde)
{
    size_t count = count_up_to(table, address);
    return count < table->index_count && parse_indexed(table, count, fde) && fde->start > address;
}
