/* Numbers distinct keys 0, 1, 2… in order of first sight. All zeroes is an empty interner.
 *
 * A key is any run of bytes, so a struct that serves as one must have no padding. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const void *bytes;
    size_t size;
} InternerKey;

typedef struct {
    uint32_t hash;
    uint32_t number; /* the key's index plus one; 0 in an empty slot */
} InternerSlot;

typedef struct {
    VEC(InternerKey) keys;
    InternerSlot *slots;
    size_t slot_count;
    Arena arena;
} Interner;

/* Returns the key's index. `added`, which may be NULL, tells whether the key was new. */
uint32_t interner_add(Interner *interner, const void *bytes, size_t size, bool *added);

bool interner_find(const Interner *interner, const void *bytes, size_t size, uint32_t *index);

static inline uint32_t interner_add_string(Interner *interner, const char *text, bool *added)
{
    return interner_add(interner, text, strlen(text), added);
}

/* The interner's own copy: aligned to 8 bytes, followed by a NUL, and never moved. */
static inline const void *interner_get(const Interner *interner, uint32_t index)
{
    return interner->keys.items[index].bytes;
}

static inline uint32_t interner_count(const Interner *interner)
{
    return (uint32_t)interner->keys.count;
}

/* The memory that it holds. */
size_t interner_size_bytes(const Interner *interner);

void interner_clear(Interner *interner);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Interner, interner_clear)
