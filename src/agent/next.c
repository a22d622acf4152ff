#include "agent/next.h"

#include "agent/allocator.h"
#include "agent/bootstrap.h"
#include "agent/modules.h"
#include "agent/sampler.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

static atomic_bool is_resolved;
static bool malloc_is_ours, mmap_is_ours;

static void free_before_resolving(void *block)
{
    if (!block)
        return;
    next_resolve();
    if (next.free != free_before_resolving)
        next.free(block);
}

#define START_WITH_FALLBACK(member, ...) .member = fallback_##member,

Next next = {.malloc = bootstrap_malloc,
             .calloc = bootstrap_calloc,
             .realloc = bootstrap_realloc,
             .free = free_before_resolving,
             NEXT_MAPPINGS(START_WITH_FALLBACK) NEXT_OPTIONAL(START_WITH_FALLBACK)};

static bool first_is_ours(const char *name)
{
    void *first = dlsym(RTLD_DEFAULT, name);
    if (modules_is_agent((uintptr_t)first))
        return true;

    /* An executable that is not position-independent and takes the address of a function lists it
     * with the address of its own stub, and does not define it. */
    Dl_info info;
    const ElfW(Sym) *symbol = NULL;
    dladdr1(first, &info, (void **)&symbol, RTLD_DL_SYMENT);
    return !symbol || symbol->st_shndx == SHN_UNDEF;
}

/* POSIX promises that a function pointer can be stored like this. */
static void look_up(const char *name, void *member)
{
    void *definition = dlsym(RTLD_NEXT, name);
    if (definition)
        *(void **)member = definition;
}

#define LOOK_UP(member, symbol, ...) look_up(#symbol, &next.member);

void next_resolve(void)
{
    static THREAD_LOCAL bool is_resolving;
    if (likely(is_resolved) || is_resolving)
        return;

    /* Threads that race here all store the same values. */
    is_resolving = true;
    KEEP_ERRNO;
    SamplerPause pause = sampler_pause();
    NEXT_IN_LIBC(LOOK_UP)
    NEXT_MAPPINGS(LOOK_UP)
    malloc_is_ours = first_is_ours("malloc");
    allocator_identify(malloc_is_ours ? (void *)next.malloc : dlsym(RTLD_DEFAULT, "malloc"));
    if (allocator_is_glibcs() && allocator_is_in_glibc((void *)next.calloc) &&
        allocator_is_in_glibc((void *)next.realloc))
        next.leaf_malloc = next.malloc;
    NEXT_IN_C23(LOOK_UP)
    /* A failed look-up is slow, so each family is probed by one name. */
    if (dlsym(RTLD_NEXT, "mallocx") || dlsym(RTLD_NEXT, "sdallocx")) {
        NEXT_IN_JEMALLOC(LOOK_UP)
    }
    if (dlsym(RTLD_NEXT, "_Znwm")) {
        NEXT_IN_CXX(LOOK_UP)
    }
    /* This look-up succeeds, which leaves nothing for the program's dlerror() to report. */
    mmap_is_ours = first_is_ours("mmap");
    sampler_resume(pause);
    is_resolving = false;
    is_resolved = true;
}

bool next_malloc_is_ours(void)
{
    return malloc_is_ours;
}

bool next_mmap_is_ours(void)
{
    return mmap_is_ours;
}
