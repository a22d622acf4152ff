/* The calls that change the address space. glibc's own uses of them, as in its malloc, its loader
 * and its thread stacks, do not come here. */
#include "agent/mappings.h"
#include "agent/next.h"
#include "agent/runtimes.h"

#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define SITE __builtin_return_address(0)

/* glibc's other name for its sbrk, which keeps the break that its malloc relies on. */
extern void *__sbrk(intptr_t increment);

/* These serve until the next definitions are known. A hook cannot look them up: dlsym takes a lock
 * and may allocate, and the caller may be an allocator that is still starting. */

void *fallback_mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return (void *)syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)fd,
                           offset);
}

void *fallback_mmap64(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return fallback_mmap(address, size, protection, flags, fd, offset);
}

int fallback_munmap(void *address, size_t size)
{
    return (int)syscall(SYS_munmap, address, size);
}

void *fallback_mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = va_arg(rest, void *); /* our hook always passes one */
    va_end(rest);
    return (void *)syscall(SYS_mremap, old, old_size, size, (long)flags, target);
}

void *fallback_sbrk(intptr_t increment)
{
    return __sbrk(increment);
}

int fallback_brk(void *end)
{
    return __sbrk((intptr_t)((uintptr_t)end - (uintptr_t)__sbrk(0))) == (void *)-1 ? -1 : 0;
}

static bool is_dev_zero(int fd)
{
    struct stat file;
    return syscall(SYS_fstat, fd, &file) == 0 && S_ISCHR(file.st_mode) &&
           file.st_rdev == makedev(1, 5);
}

static ChannelBacking backing_of(int flags, int fd)
{
    KEEP_ERRNO;
    bool is_shared = (flags & MAP_TYPE) == MAP_SHARED || (flags & MAP_TYPE) == MAP_SHARED_VALIDATE;
    if (flags & MAP_ANONYMOUS || is_dev_zero(fd))
        return is_shared ? CHANNEL_BACKING_SHARED : CHANNEL_BACKING_ANONYMOUS;
    /* Only files that live in memory have seals: memfds, and those of a tmpfs. */
    return is_shared && syscall(SYS_fcntl, fd, F_GET_SEALS) >= 0 ? CHANNEL_BACKING_SHARED
                                                                 : CHANNEL_BACKING_FILE;
}

static void report(MappingChange change, const void *start, size_t size)
{
    change.start = (uintptr_t)start;
    change.end = change.start + size;
    mappings_report(change);
}

static void report_unmapped(const void *start, size_t size, uint64_t call_stamp)
{
    report((MappingChange){.kind = EVENT_UNMAP, .call_stamp = call_stamp}, start, size);
}

static void *report_mapped(void *memory, size_t size, int flags, int fd, const void *site)
{
    if (memory != MAP_FAILED && flags & MAP_ANONYMOUS && (flags & MAP_TYPE) == MAP_PRIVATE)
        runtimes_notice_map(memory, size, site);
    if (memory != MAP_FAILED && mappings_are_wanted())
        report((MappingChange){.kind = EVENT_MAP, .backing = backing_of(flags, fd), .site = site},
               memory, size);
    return memory;
}

HOOK void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *memory = next.mmap(address, size, protection, flags, fd, offset);
    return report_mapped(memory, size, flags, fd, SITE);
}

HOOK void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    void *memory = next.mmap64(address, size, protection, flags, fd, offset);
    return report_mapped(memory, size, flags, fd, SITE);
}

HOOK int munmap(void *address, size_t size)
{
    runtimes_notice_unmap(address);
    uint64_t stamp = mappings_stamp();
    int result = next.munmap(address, size);
    if (result == 0)
        report_unmapped(address, size, stamp);
    return result;
}

HOOK void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);

    report((MappingChange){.kind = EVENT_REMAP_FROM}, old, 1);
    uint64_t stamp = mappings_stamp();
    void *memory = next.mremap(old, old_size, size, flags, target);
    if (memory == MAP_FAILED)
        return memory;
    if (!(flags & MREMAP_DONTUNMAP))
        report_unmapped(old, old_size, stamp);
    report((MappingChange){.kind = EVENT_REMAP, .site = SITE}, memory, size);
    return memory;
}

/* A page belongs to the call that first moved the break into it. */
static void report_break(const char *old, const char *new, uint64_t stamp, const void *site)
{
    if (new < old)
        report_unmapped(new, (size_t)(old - new), stamp);
    else
        report((MappingChange){.kind = EVENT_MAP, .site = site}, old, (size_t)(new - old));
}

HOOK void *sbrk(intptr_t increment)
{
    uint64_t stamp = mappings_stamp();
    char *old = next.sbrk(increment);
    if (old != (void *)-1 && increment > 0)
        runtimes_notice_map(old, (size_t)increment, SITE);
    if (old != (void *)-1)
        report_break(old, old + increment, stamp, SITE);
    return old;
}

HOOK int brk(void *end)
{
    uint64_t stamp = mappings_stamp();
    const char *old = __sbrk(0);
    int result = next.brk(end);
    /* glibc reports success for an address below the heap, which moves nothing. */
    if (result == 0 && __sbrk(0) == end)
        report_break(old, end, stamp, SITE);
    return result;
}
