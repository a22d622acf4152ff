/* Each via_* function gets one block from one entry point, reports its size and releases it. */
#include "common.h"

#include <dlfcn.h>
#include <malloc.h>

#pragma weak mallocx
#pragma weak rallocx
#pragma weak xallocx
#pragma weak dallocx
#pragma weak sdallocx
#pragma weak free_sized
#pragma weak free_aligned_sized
void *mallocx(size_t size, int flags);
void *rallocx(void *block, size_t size, int flags);
size_t xallocx(void *block, size_t size, size_t extra, int flags);
void dallocx(void *block, int flags);
void sdallocx(void *block, size_t size, int flags);
void free_sized(void *block, size_t size);
void free_aligned_sized(void *block, size_t alignment, size_t size);

#define VIA(name, bytes, alignment, allocate, release) \
    FRAME static void via_##name(void)                 \
    {                                                  \
        size_t size = bytes;                           \
        void *block;                                   \
        block = keep(allocate);                        \
        CHECK((uintptr_t)block % (alignment) == 0);    \
        memset(block, 1, size);                        \
        release;                                       \
        report(__func__, (int64_t)size);               \
    }

FRAME static void *small_block(void)
{
    return keep(malloc(100));
}

FRAME static void *jemalloc_block(void)
{
    return keep(mallocx(1000, 0));
}

/* Some libraries take a definition of sdallocx as leave to call it on any block. */
NO_FRAME void free_by_probing(void *block, size_t size)
{
    if (sdallocx)
        sdallocx(block, size, 0);
    else
        free(block);
}

VIA(malloc, 1001, 8, malloc(size), free(block))
VIA(calloc, 1002, 8, calloc(2, size / 2), free(block))
VIA(realloc_of_null, 1003, 8, realloc(NULL, size), free(block))
VIA(realloc, 1004, 8, realloc(small_block(), size), free(block))
VIA(reallocarray, 1005, 8, reallocarray(small_block(), 5, size / 5), free(block))
VIA(memalign, 1006, 128, memalign(128, size), free(block))
VIA(posix_memalign, 1007, 256, posix_memalign(&block, 256, size) == 0 ? block : NULL, free(block))
VIA(aligned_alloc, 1024, 512, aligned_alloc(512, size), free(block))
VIA(valloc, 1009, 4096, valloc(size), free(block))
VIA(pvalloc, 8192, 4096, pvalloc(size), free(block))
VIA(free_sized, 1010, 8, malloc(size), free_sized ? free_sized(block, size) : free(block))
VIA(free_aligned_sized, 1088, 64, aligned_alloc(64, size),
    free_aligned_sized ? free_aligned_sized(block, 64, size) : free(block))
VIA(weak_sdallocx, 1011, 8, malloc(size), free_by_probing(block, size))
VIA(mallocx, 1012, 64, mallocx(size, 6), dallocx(block, 6))
VIA(rallocx, 5013, 8, rallocx(jemalloc_block(), size, 0), sdallocx(block, size, 0))
VIA(xallocx, 1014, 8, xallocx(block = jemalloc_block(), size, 0, 0) >= size ? block : NULL,
    dallocx(block, 0))

FRAME static void standard(void)
{
    via_malloc();
    via_calloc();
    via_realloc_of_null();
    via_realloc();
    via_reallocarray();
    via_memalign();
    via_posix_memalign();
    via_aligned_alloc();
    via_valloc();
    via_free_sized();
    via_free_aligned_sized();
    via_weak_sdallocx();
    /* jemalloc has no pvalloc, and cannot free the block that glibc's would return. */
    if (!dlsym(RTLD_DEFAULT, "mallctl"))
        via_pvalloc();
}

FRAME static void extended(void)
{
    via_mallocx();
    via_rallocx();
    via_xallocx();
}

FRAME static void layered(void)
{
    via_calloc();
    via_realloc();
}

/* Shows whose blocks the program gets: allocators round sizes in their own ways. */
static void usable_sizes(void)
{
    for (size_t size = 1; size < 100000; size *= 3)
        report("usable", (int64_t)malloc_usable_size(keep(malloc(size))));
}

MAIN(SCENARIO(standard), SCENARIO(extended), SCENARIO(layered), SCENARIO(usable_sizes))
