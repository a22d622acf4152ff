#include "agent/bootstrap.h"

#include "agent/watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Each block follows a header of this size, which holds its length. */
enum {
    ALIGNMENT = 16
};

_Alignas(ALIGNMENT) char bootstrap_memory[BOOTSTRAP_BYTES];

void *bootstrap_malloc(size_t size)
{
    static _Atomic size_t used;
    size_t taken = (size / ALIGNMENT + 2) * ALIGNMENT;
    size_t start = size < BOOTSTRAP_BYTES ? atomic_fetch_add(&used, taken) : BOOTSTRAP_BYTES;
    if (start >= BOOTSTRAP_BYTES || taken > BOOTSTRAP_BYTES - start) {
        errno = ENOMEM;
        return NULL;
    }
    memcpy(bootstrap_memory + start, &size, sizeof size);
    void *block = bootstrap_memory + start + ALIGNMENT;
    watch_pin(block);
    return block;
}

void *bootstrap_calloc(size_t count, size_t size)
{
    size_t total;
    return bootstrap_malloc(__builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

void *bootstrap_realloc(void *old, size_t size)
{
    void *block = malloc(size);
    if (block && old) {
        size_t old_size;
        memcpy(&old_size, (char *)old - ALIGNMENT, sizeof old_size);
        memcpy(block, old, old_size < size ? old_size : size);
    }
    return block;
}
