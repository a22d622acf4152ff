/* The definitions that the program would have called without us. */
#pragma once

#include "agent/agent.h"

#include <pthread.h>
#include <signal.h>

typedef void (*SignalHandler)(int);
typedef const void *Nothrow; /* const std::nothrow_t & */

/* X(member, symbol, result, parameters) */
// clang-format off
#define NEXT_IN_LIBC(X) \
    X(free, free, void, (void *)) \
    X(realloc, realloc, void *, (void *, size_t)) \
    X(calloc, calloc, void *, (size_t, size_t)) \
    X(malloc, malloc, void *, (size_t)) \
    X(memalign, memalign, void *, (size_t, size_t)) \
    X(aligned_alloc, aligned_alloc, void *, (size_t, size_t)) \
    X(posix_memalign, posix_memalign, int, (void **, size_t, size_t)) \
    X(valloc, valloc, void *, (size_t)) \
    X(pvalloc, pvalloc, void *, (size_t)) \
    X(dlclose, dlclose, int, (void *)) \
    X(pthread_create, pthread_create, int, \
      (pthread_t *, const pthread_attr_t *, void *(*)(void *), void *)) \
    X(sigaction, sigaction, int, (int, const struct sigaction *, struct sigaction *)) \
    X(signal, signal, SignalHandler, (int, SignalHandler)) \
    X(sysv_signal, __sysv_signal, SignalHandler, (int, SignalHandler)) \
    X(sigprocmask, sigprocmask, int, (int, const sigset_t *, sigset_t *)) \
    X(pthread_sigmask, pthread_sigmask, int, (int, const sigset_t *, sigset_t *))

/* Each has one in hooks_mappings.c that serves until it has been looked up. */
#define NEXT_MAPPINGS(X) \
    X(mmap, mmap, void *, (void *, size_t, int, int, int, off_t)) \
    X(mmap64, mmap64, void *, (void *, size_t, int, int, int, off_t)) \
    X(mremap, mremap, void *, (void *, size_t, size_t, int, ...)) \
    X(munmap, munmap, int, (void *, size_t)) \
    X(brk, brk, int, (void *)) \
    X(sbrk, sbrk, void *, (intptr_t))

/* These may have no next definition. Each then has one in fallback.c. */
#define NEXT_IN_C23(X) \
    X(free_sized, free_sized, void, (void *, size_t)) \
    X(free_aligned_sized, free_aligned_sized, void, (void *, size_t, size_t))

#define NEXT_IN_JEMALLOC(X) \
    X(mallocx, mallocx, void *, (size_t, int)) \
    X(rallocx, rallocx, void *, (void *, size_t, int)) \
    X(xallocx, xallocx, size_t, (void *, size_t, size_t, int)) \
    X(dallocx, dallocx, void, (void *, int)) \
    X(sdallocx, sdallocx, void, (void *, size_t, int))

#define NEXT_IN_CXX(X) \
    X(new_object, _Znwm, void *, (size_t)) \
    X(new_array, _Znam, void *, (size_t)) \
    X(new_nothrow, _ZnwmRKSt9nothrow_t, void *, (size_t, Nothrow)) \
    X(new_array_nothrow, _ZnamRKSt9nothrow_t, void *, (size_t, Nothrow)) \
    X(new_aligned, _ZnwmSt11align_val_t, void *, (size_t, size_t)) \
    X(new_array_aligned, _ZnamSt11align_val_t, void *, (size_t, size_t)) \
    X(new_aligned_nothrow, _ZnwmSt11align_val_tRKSt9nothrow_t, void *, (size_t, size_t, Nothrow)) \
    X(new_array_aligned_nothrow, _ZnamSt11align_val_tRKSt9nothrow_t, void *, \
      (size_t, size_t, Nothrow)) \
    X(delete_object, _ZdlPv, void, (void *)) \
    X(delete_array, _ZdaPv, void, (void *)) \
    X(delete_sized, _ZdlPvm, void, (void *, size_t)) \
    X(delete_array_sized, _ZdaPvm, void, (void *, size_t)) \
    X(delete_nothrow, _ZdlPvRKSt9nothrow_t, void, (void *, Nothrow)) \
    X(delete_array_nothrow, _ZdaPvRKSt9nothrow_t, void, (void *, Nothrow)) \
    X(delete_aligned, _ZdlPvSt11align_val_t, void, (void *, size_t)) \
    X(delete_array_aligned, _ZdaPvSt11align_val_t, void, (void *, size_t)) \
    X(delete_sized_aligned, _ZdlPvmSt11align_val_t, void, (void *, size_t, size_t)) \
    X(delete_array_sized_aligned, _ZdaPvmSt11align_val_t, void, (void *, size_t, size_t)) \
    X(delete_aligned_nothrow, _ZdlPvSt11align_val_tRKSt9nothrow_t, void, \
      (void *, size_t, Nothrow)) \
    X(delete_array_aligned_nothrow, _ZdaPvSt11align_val_tRKSt9nothrow_t, void, \
      (void *, size_t, Nothrow))

#define NEXT_OPTIONAL(X) NEXT_IN_C23(X) NEXT_IN_JEMALLOC(X) NEXT_IN_CXX(X)

#define NEXT_MEMBER(member, symbol, result, parameters) result (*member) parameters;
#define NEXT_HOOK(member, symbol, result, parameters) HOOK result symbol parameters;
#define NEXT_FALLBACK(member, symbol, result, parameters) result fallback_##member parameters;

typedef struct {
    NEXT_IN_LIBC(NEXT_MEMBER)
    NEXT_MAPPINGS(NEXT_MEMBER)
    NEXT_OPTIONAL(NEXT_MEMBER)
    /* `malloc` again if it, `calloc` and `realloc` are glibc's, which call no hook; or NULL. */
    void *(*leaf_malloc)(size_t);
} Next;

NEXT_OPTIONAL(NEXT_HOOK)
NEXT_OPTIONAL(NEXT_FALLBACK)
NEXT_MAPPINGS(NEXT_FALLBACK)
// clang-format on

/* The allocation and mapping hooks may use this at any time. Others call next_resolve() first. */
extern HIDDEN Next next;

/* Looks everything up at once, and once. A C++ runtime that is loaded later is then not used for
 * `delete` after a fallback served `new`, and no hook ever has to take the loader's lock. */
void next_resolve(void);

/* False if the executable, or a library preloaded before us, has one of its own. */
bool next_malloc_is_ours(void);
bool next_mmap_is_ours(void);
