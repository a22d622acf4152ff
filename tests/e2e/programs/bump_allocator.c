/* An allocator that is safe in signal handlers, and whose calloc and realloc call its malloc
 * through the dynamic linker. It never reuses memory. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_BYTES = 16
};

static _Alignas(HEADER_BYTES) char arena[256 << 20];
static atomic_size_t used;

void *malloc(size_t size)
{
    size_t start = atomic_fetch_add(&used, (size / HEADER_BYTES + 2) * HEADER_BYTES) + HEADER_BYTES;
    if (size > sizeof arena || start + size > sizeof arena) {
        errno = ENOMEM;
        return NULL;
    }
    memcpy(arena + start - HEADER_BYTES, &size, sizeof size);
    return arena + start;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);
    if (block && old) {
        size_t old_size;
        memcpy(&old_size, (char *)old - HEADER_BYTES, sizeof old_size);
        memcpy(block, old, old_size < size ? old_size : size);
        free(old);
    }
    return block;
}

void free(void *block)
{
    (void)block;
}
