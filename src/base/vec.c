#include "base/vec.h"

void *vec_grow(void *items, size_t item_size, size_t needed, size_t *capacity)
{
    *capacity = MAX(MAX(needed, 8), *capacity * 2);
    return g_realloc_n(items, *capacity, item_size);
}
