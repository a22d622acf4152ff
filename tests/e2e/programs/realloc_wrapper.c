/* A preloaded library that has a realloc of its own and leaves the rest to glibc. */
#include "common.h"

#include <malloc.h>

static int64_t calls;

void *realloc(void *old, size_t size)
{
    calls++;
    void *block = malloc(size);
    if (block && old) {
        size_t old_size = malloc_usable_size(old);
        memcpy(block, old, old_size < size ? old_size : size);
        free(old);
    }
    return block;
}

__attribute__((destructor)) static void tell(void)
{
    report("reallocs", calls);
}
