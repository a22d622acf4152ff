#include "record/address_space.h"

static uint32_t last_version;

/* The index of the first mapping that ends after the address. */
static size_t first_after(const AddressSpace *space, uint64_t address)
{
    return vec_partition_point(&space->mappings, mapping, mapping->end <= address);
}

const Mapping *address_space_find(const AddressSpace *space, uint64_t address)
{
    size_t i = first_after(space, address);
    bool found = i < space->mappings.count && space->mappings.items[i].start <= address;
    return found ? &space->mappings.items[i] : NULL;
}

void address_space_map(AddressSpace *space, Mapping mapping)
{
    /* A JIT that flips protections reports the same memory again and again. */
    Mapping *same = (Mapping *)address_space_find(space, mapping.start);
    if (same && same->end >= mapping.end && same->module == mapping.module &&
        same->bias == mapping.bias) {
        same->was_missed = false;
        return;
    }
    if (mapping.start >= mapping.end)
        return;

    vec_reserve(&space->mappings, 2);
    Mapping *items = space->mappings.items;
    size_t first = first_after(space, mapping.start), last = first;
    while (last < space->mappings.count && items[last].start < mapping.end)
        last++;

    Mapping pieces[3];
    size_t count = 0;
    if (first < last && items[first].start < mapping.start) {
        pieces[count] = items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < last && items[last - 1].end > mapping.end) {
        pieces[count] = items[last - 1];
        pieces[count++].start = mapping.end;
    }

    memmove(items + first + count, items + last, (space->mappings.count - last) * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count += count - (last - first);
    space->version = ++last_version;
}

void address_space_remove(AddressSpace *space, size_t index)
{
    Mapping *items = space->mappings.items;
    memmove(items + index, items + index + 1, (--space->mappings.count - index) * sizeof *items);
    space->version = ++last_version;
}

void address_space_copy(const AddressSpace *from, AddressSpace *to)
{
    to->mappings.count = 0;
    vec_append(&to->mappings, from->mappings.items, from->mappings.count);
    to->version = from->version;
}

void address_space_clear(AddressSpace *space)
{
    vec_clear(&space->mappings);
    space->version = 0;
}
