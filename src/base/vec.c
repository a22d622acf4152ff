#include "base/vec.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    HUGE_BYTES = 4 << 20
};

static atomic_bool uses_huge_pages;

void vec_use_huge_pages(void)
{
    uses_huge_pages = true;
}

/* The advice covers malloc's whole mapping, which could not be moved as one if it were split. */
static void prefer_huge_pages(char *items, size_t size_bytes)
{
    size_t offset = (uintptr_t)items % (size_t)getpagesize();
    madvise(items - offset, size_bytes + offset, MADV_HUGEPAGE);
}

void *vec_grow(void *items, size_t item_size, size_t needed, size_t *capacity)
{
    *capacity = MAX(MAX(needed, 8), *capacity * 2);
    items = g_realloc_n(items, *capacity, item_size);
    if (*capacity * item_size >= HUGE_BYTES && uses_huge_pages)
        prefer_huge_pages(items, *capacity * item_size);
    return items;
}
