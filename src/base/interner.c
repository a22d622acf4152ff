#include "base/interner.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The slot that holds the key, or the empty one where it belongs. */
static InternerSlot *find_slot(const Interner *interner, const void *bytes, size_t size,
                               uint32_t hash)
{
    size_t mask = interner->slot_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        InternerSlot *slot = &interner->slots[i];
        if (!slot->number)
            return slot;
        if (slot->hash != hash)
            continue;
        const InternerKey *key = &interner->keys.items[slot->number - 1];
        if (key->size == size && memcmp(key->bytes, bytes, size) == 0)
            return slot;
    }
}

static void grow(Interner *interner)
{
    size_t count = MAX(64, interner->slot_count * 2);
    InternerSlot *slots = g_new0(InternerSlot, count);
    for (size_t old = 0; old < interner->slot_count; old++) {
        InternerSlot slot = interner->slots[old];
        if (!slot.number)
            continue;
        size_t i = slot.hash & (count - 1);
        while (slots[i].number)
            i = (i + 1) & (count - 1);
        slots[i] = slot;
    }
    g_free(interner->slots);
    interner->slots = slots;
    interner->slot_count = count;
}

uint32_t interner_add(Interner *interner, const void *bytes, size_t size, bool *added)
{
    if (interner->keys.count * 3 >= interner->slot_count * 2)
        grow(interner);

    uint32_t hash = (uint32_t)XXH3_64bits(bytes, size);
    InternerSlot *slot = find_slot(interner, bytes, size, hash);
    if (added)
        *added = !slot->number;
    if (!slot->number) {
        g_assert(interner->keys.count < UINT32_MAX);
        void *copy = memcpy(arena_alloc(&interner->arena, size + 1), bytes, size);
        vec_push(&interner->keys, (InternerKey){copy, size});
        *slot = (InternerSlot){hash, interner_count(interner)};
    }
    return slot->number - 1;
}

bool interner_find(const Interner *interner, const void *bytes, size_t size, uint32_t *index)
{
    if (!interner->slot_count)
        return false;
    const InternerSlot *slot = find_slot(interner, bytes, size, (uint32_t)XXH3_64bits(bytes, size));
    *index = slot->number - 1;
    return slot->number != 0;
}

void interner_clear(Interner *interner)
{
    vec_clear(&interner->keys);
    g_free(interner->slots);
    arena_clear(&interner->arena);
    *interner = (Interner){0};
}

size_t interner_size_bytes(const Interner *interner)
{
    return interner->keys.capacity * sizeof(InternerKey) +
           interner->slot_count * sizeof(InternerSlot) + interner->arena.size_bytes;
}
