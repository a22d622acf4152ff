#include "agent/allocator.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <stdatomic.h>

static bool is_glibcs;
static uintptr_t library_start, library_end;

static size_t (*nallocx)(size_t size, int flags); /* jemalloc and tcmalloc */
static size_t (*mi_good_size)(size_t size);
static size_t (*footprint_of)(size_t size);

/* By grains, rounded up. 0 until it is first needed. */
static _Atomic uint16_t footprints[ALLOCATOR_MAX_PADDED_BYTES / ALLOCATOR_GRAIN_BYTES + 1];

/* A chunk is the block and one word, in steps of two words, and four at least. */
static size_t glibc_footprint(size_t size)
{
    const size_t word = sizeof(size_t);
    size_t chunk = (size + 3 * word - 1) & ~(2 * word - 1);
    return chunk < 4 * word ? 4 * word : chunk;
}

static size_t nallocx_footprint(size_t size)
{
    return nallocx(size, 0);
}

static void *own_function(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    return allocator_has_code_at(function) ? function : NULL;
}

/* Other allocators define __libc_malloc too, so names prove nothing. */
bool allocator_is_in_glibc(void *function)
{
    struct dl_find_object found, libc;
    return _dl_find_object(function, &found) == 0 &&
           _dl_find_object((void *)gnu_get_libc_version(), &libc) == 0 &&
           found.dlfo_link_map == libc.dlfo_link_map;
}

void allocator_identify(void *malloc)
{
    struct dl_find_object found;
    if (_dl_find_object(malloc, &found) != 0 || !found.dlfo_link_map->l_prev)
        return; /* in the executable, nothing tells the allocator's code from the program's */

    if (allocator_is_in_glibc(malloc)) {
        is_glibcs = true;
        footprint_of = glibc_footprint;
        return;
    }
    library_start = (uintptr_t)found.dlfo_map_start;
    library_end = (uintptr_t)found.dlfo_map_end;
    if ((*(void **)&nallocx = own_function("nallocx")))
        footprint_of = nallocx_footprint;
    else if ((*(void **)&mi_good_size = own_function("mi_good_size")))
        footprint_of = mi_good_size;
}

bool allocator_is_glibcs(void)
{
    return is_glibcs;
}

bool allocator_has_code_at(const void *address)
{
    return (uintptr_t)address >= library_start && (uintptr_t)address < library_end;
}

__attribute__((noinline)) static uint16_t learn_footprint(size_t grains)
{
    KEEP_ERRNO;
    size_t size = (grains ? grains : 1) * ALLOCATOR_GRAIN_BYTES;
    size_t footprint = footprint_of(size);
    if (footprint < size || footprint > UINT16_MAX)
        footprint = size;
    footprints[grains] = (uint16_t)footprint;
    return (uint16_t)footprint;
}

uint32_t allocator_padding(size_t size_bytes)
{
    if (size_bytes > ALLOCATOR_MAX_PADDED_BYTES || !footprint_of)
        return 0;
    size_t grains = (size_bytes + ALLOCATOR_GRAIN_BYTES - 1) / ALLOCATOR_GRAIN_BYTES;
    uint16_t footprint = atomic_load_explicit(&footprints[grains], memory_order_relaxed);
    return (likely(footprint) ? footprint : learn_footprint(grains)) - (uint32_t)size_bytes;
}
