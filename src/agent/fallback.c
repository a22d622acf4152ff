/* What a hook calls when nothing is behind it: the program found our `sdallocx` through a weak
 * reference, or a C program loaded its C++ runtime with RTLD_LOCAL.
 *
 * They call the public names, as the C++ standard's own defaults do, so that a program's
 * replacement of one operator still gets the calls of the others. */
#include "agent/next.h"

#include "agent/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size, size_t alignment)
{
    size += !size;
    return alignment > _Alignof(max_align_t) ? memalign(alignment, size) : malloc(size);
}

/* jemalloc's flags. Those that choose an arena or a cache mean nothing here. */
enum {
    MALLOCX_LG_ALIGN_MASK = 0x3f,
    MALLOCX_ZERO = 0x40
};

void *fallback_mallocx(size_t size, int flags)
{
    void *block = allocate(size, (size_t)1 << (flags & MALLOCX_LG_ALIGN_MASK));
    if (block && flags & MALLOCX_ZERO)
        memset(block, 0, malloc_usable_size(block));
    return block;
}

void *fallback_rallocx(void *old, size_t size, int flags)
{
    void *block = fallback_mallocx(size, flags);
    if (block) {
        size_t old_size = malloc_usable_size(old);
        memcpy(block, old, old_size < size ? old_size : size);
        free(old);
    }
    return block;
}

/* Only a C++ runtime can run the new-handler and throw, so after a failure we find the one that
 * the program loaded privately. */
static void *find_operator(const char *name)
{
    for (struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        void *handle = dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle)
            continue;
        void *definition = *module->l_name ? dlsym(handle, name) : NULL;
        next.dlclose(handle);
        if (definition && !modules_is_agent((uintptr_t)definition))
            return definition;
    }
    return NULL;
}

#define ALLOCATE_OR_DEFER(symbol, alignment, without_runtime, ...)          \
    void *block = allocate(size, alignment);                                \
    if (block)                                                              \
        return block;                                                       \
    __typeof__(&symbol) real = (__typeof__(&symbol))find_operator(#symbol); \
    return real ? real(__VA_ARGS__) : (without_runtime)

void *fallback_new_object(size_t size)
{
    ALLOCATE_OR_DEFER(_Znwm, 0, (abort(), NULL), size);
}

void *fallback_new_aligned(size_t size, size_t alignment)
{
    ALLOCATE_OR_DEFER(_ZnwmSt11align_val_t, alignment, (abort(), NULL), size, alignment);
}

void *fallback_new_nothrow(size_t size, Nothrow tag)
{
    ALLOCATE_OR_DEFER(_ZnwmRKSt9nothrow_t, 0, NULL, size, tag);
}

void *fallback_new_aligned_nothrow(size_t size, size_t alignment, Nothrow tag)
{
    ALLOCATE_OR_DEFER(_ZnwmSt11align_val_tRKSt9nothrow_t, alignment, NULL, size, alignment, tag);
}

// clang-format off
#define UNUSED __attribute__((unused))
#define GIVE(result, member, parameters, value) result fallback_##member parameters { return value; }
#define PASS(member, parameters, call) void fallback_##member parameters { call; }

PASS(free_sized, (void *b, UNUSED size_t size), free(b))
PASS(free_aligned_sized, (void *b, UNUSED size_t align, UNUSED size_t size), free(b))

GIVE(size_t, xallocx, (void *b, UNUSED size_t size, UNUSED size_t extra, UNUSED int flags),
     malloc_usable_size(b))
PASS(dallocx, (void *b, UNUSED int flags), free(b))
PASS(sdallocx, (void *b, UNUSED size_t size, UNUSED int flags), free(b))

GIVE(void *, new_array, (size_t size), _Znwm(size))
GIVE(void *, new_array_nothrow, (size_t size, Nothrow tag), _ZnwmRKSt9nothrow_t(size, tag))
GIVE(void *, new_array_aligned, (size_t size, size_t align), _ZnwmSt11align_val_t(size, align))
GIVE(void *, new_array_aligned_nothrow, (size_t size, size_t align, Nothrow tag),
     _ZnwmSt11align_val_tRKSt9nothrow_t(size, align, tag))

PASS(delete_object, (void *b), free(b))
PASS(delete_sized, (void *b, UNUSED size_t size), _ZdlPv(b))
PASS(delete_nothrow, (void *b, UNUSED Nothrow tag), _ZdlPv(b))
PASS(delete_array, (void *b), _ZdlPv(b))
PASS(delete_array_sized, (void *b, UNUSED size_t size), _ZdaPv(b))
PASS(delete_array_nothrow, (void *b, UNUSED Nothrow tag), _ZdaPv(b))

PASS(delete_aligned, (void *b, UNUSED size_t align), free(b))
PASS(delete_sized_aligned, (void *b, UNUSED size_t size, size_t align),
     _ZdlPvSt11align_val_t(b, align))
PASS(delete_aligned_nothrow, (void *b, size_t align, UNUSED Nothrow tag),
     _ZdlPvSt11align_val_t(b, align))
PASS(delete_array_aligned, (void *b, size_t align), _ZdlPvSt11align_val_t(b, align))
PASS(delete_array_sized_aligned, (void *b, UNUSED size_t size, size_t align),
     _ZdaPvSt11align_val_t(b, align))
PASS(delete_array_aligned_nothrow, (void *b, size_t align, UNUSED Nothrow tag),
     _ZdaPvSt11align_val_t(b, align))
// clang-format on
