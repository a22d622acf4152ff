/* The C allocation functions, and jemalloc's own.
 *
 * No version script may cover these: a reference to malloc@GLIBC_2.2.5 does not bind to a
 * definition of another version. */
#include "agent/bootstrap.h"
#include "agent/heap.h"
#include "agent/next.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

/* A product that overflows becomes a size that every allocator refuses. */
static size_t product(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

__attribute__((noinline)) static void *guarded_malloc(size_t size)
{
    return HEAP_ALLOCATE(size, next.malloc(size));
}

__attribute__((noinline)) static void *guarded_calloc(size_t count, size_t size)
{
    size_t total = product(count, size);
    return HEAP_ALLOCATE(total, next.calloc(count, size));
}

__attribute__((noinline)) static void *guarded_realloc(void *old, size_t size)
{
    if (!old)
        return HEAP_ALLOCATE(size, next.realloc(NULL, size));
    if (unlikely(bootstrap_owns(old)))
        return bootstrap_realloc(old, size);
    return HEAP_RESIZE(old, size, size == 0, next.realloc(old, size));
}

/* The commonest calls need no guard, and so no frame, if their allocator never calls back. */
HOOK void *malloc(size_t size)
{
    if (likely(next.leaf_malloc && sampler_pass(size)))
        return next.leaf_malloc(size);
    return guarded_malloc(size);
}

HOOK void *calloc(size_t count, size_t size)
{
    if (likely(next.leaf_malloc && sampler_pass(product(count, size))))
        return next.calloc(count, size);
    return guarded_calloc(count, size);
}

/* Interpreters allocate through realloc(NULL). glibc's would save six registers, restore them and
 * jump to its malloc, so going there at once pays for the hook. */
HOOK void *realloc(void *old, size_t size)
{
    if (likely(next.leaf_malloc && !(old && watch_may_have(old)) && sampler_pass(size)))
        return old ? next.realloc(old, size) : next.leaf_malloc(size);
    return guarded_realloc(old, size);
}

HOOK void *memalign(size_t alignment, size_t size)
{
    return HEAP_ALLOCATE(size, next.memalign(alignment, size));
}

HOOK void *aligned_alloc(size_t alignment, size_t size)
{
    return HEAP_ALLOCATE(size, next.aligned_alloc(alignment, size));
}

HOOK int posix_memalign(void **block, size_t alignment, size_t size)
{
    int failure;
    HEAP_ALLOCATE(size, (failure = next.posix_memalign(block, alignment, size)) ? NULL : *block);
    return failure;
}

HOOK void *valloc(size_t size)
{
    return HEAP_ALLOCATE(size, next.valloc(size));
}

HOOK void *pvalloc(size_t size)
{
    return HEAP_ALLOCATE(size, next.pvalloc(size));
}

HOOK void *reallocarray(void *old, size_t count, size_t size)
{
    size_t total = product(count, size);
    if (total == SIZE_MAX) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(old, total);
}

HOOK void *mallocx(size_t size, int flags)
{
    return HEAP_ALLOCATE(size, next.mallocx(size, flags));
}

HOOK void *rallocx(void *old, size_t size, int flags)
{
    return HEAP_RESIZE(old, size, false, next.rallocx(old, size, flags));
}

/* It resizes in place, and has failed if the size that it returns is too small. As everywhere, the
 * size that counts is the one asked for: `extra` is a hint. */
HOOK size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
    size_t usable;
    HEAP_RESIZE(block, size, false,
                (usable = next.xallocx(block, size, extra, flags)) >= size ? block : NULL);
    return usable;
}

// clang-format off
HEAP_FREE_HOOK(free, free, (void *block), (block))
HEAP_FREE_HOOK(free_sized, free_sized, (void *block, size_t size), (block, size))
HEAP_FREE_HOOK(free_aligned_sized, free_aligned_sized,
               (void *block, size_t alignment, size_t size), (block, alignment, size))
HEAP_FREE_HOOK(dallocx, dallocx, (void *block, int flags), (block, flags))
HEAP_FREE_HOOK(sdallocx, sdallocx, (void *block, size_t size, int flags), (block, size, flags))
// clang-format on
