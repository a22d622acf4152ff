#include "unwind/table.h"

#include "unwind/fde.h"

enum {
    HEADER_VERSION = 1,
    /* The only encoding of the index that linkers write. */
    INDEX_ENCODING = UNWIND_POINTER_FROM_DATA | UNWIND_POINTER_S32,
};

bool unwind_table_from_header(UnwindSpan header, UnwindSpan image, UnwindTable *table)
{
    *table = (UnwindTable){0};

    UnwindCursor cursor = {.rest = header};
    uint8_t version = unwind_cursor_byte(&cursor);
    uint8_t frames_encoding = unwind_cursor_byte(&cursor);
    uint8_t count_encoding = unwind_cursor_byte(&cursor);
    uint8_t index_encoding = unwind_cursor_byte(&cursor);
    uint64_t frames_address = unwind_fde_pointer(&cursor, frames_encoding, header.address);
    uint64_t count = unwind_fde_pointer(&cursor, count_encoding, header.address);
    if (cursor.failed || version != HEADER_VERSION || index_encoding != INDEX_ENCODING)
        return false;
    if (count == 0 || count > cursor.rest.size / sizeof(UnwindIndexEntry) ||
        (uintptr_t)cursor.rest.data % _Alignof(UnwindIndexEntry) != 0)
        return false;

    UnwindSpan frames = unwind_cursor_at(image, frames_address).rest;
    if (frames.size == 0)
        return false;
    *table = (UnwindTable){
        .frames = frames,
        .index = (const UnwindIndexEntry *)cursor.rest.data,
        .index_count = count,
        .index_base = header.address,
    };
    return true;
}

static void sift_down(UnwindIndexEntry *heap, size_t count, size_t parent)
{
    UnwindIndexEntry sinking = heap[parent];
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        if (child + 1 < count && heap[child + 1].function > heap[child].function)
            child++;
        if (heap[child].function <= sinking.function)
            break;
        heap[parent] = heap[child];
    }
    heap[parent] = sinking;
}

/* Heapsort, because it needs neither memory nor recursion. */
static void sort_index(UnwindIndexEntry *entries, size_t count)
{
    for (size_t parent = count / 2; parent-- > 0;)
        sift_down(entries, count, parent);
    while (count-- > 1) {
        UnwindIndexEntry largest = entries[0];
        entries[0] = entries[count];
        entries[count] = largest;
        sift_down(entries, count, 0);
    }
}

static bool make_entry(UnwindSpan frames, uint64_t address, UnwindIndexEntry *entry)
{
    UnwindFde fde;
    if (!unwind_fde_parse(frames, address, &fde) || fde.start == fde.end)
        return false;
    int64_t function = (int64_t)(fde.start - frames.address);
    int64_t offset = (int64_t)(address - frames.address);
    *entry = (UnwindIndexEntry){(int32_t)function, (int32_t)offset};
    return entry->function == function && entry->fde == offset;
}

size_t unwind_table_from_frames(UnwindSpan frames, UnwindIndexEntry *entries, size_t capacity,
                                UnwindTable *table)
{
    size_t count = 0;
    for (UnwindCursor cursor = {.rest = frames};;) {
        uint64_t address = cursor.rest.address;
        if (unwind_fde_next_record(&cursor).size == 0)
            break;
        UnwindIndexEntry entry;
        if (!make_entry(frames, address, &entry))
            continue;
        if (count < capacity)
            entries[count] = entry;
        count++;
    }
    if (count <= capacity && table) {
        sort_index(entries, count);
        *table = (UnwindTable){frames, entries, count, frames.address};
    }
    return count;
}

bool unwind_table_function(const UnwindTable *table, uint64_t address, uint64_t *start,
                           uint64_t *end)
{
    UnwindFde fde;
    if (!unwind_fde_find(table, address, &fde))
        return false;
    *start = fde.start;
    *end = fde.end;
    return true;
}
