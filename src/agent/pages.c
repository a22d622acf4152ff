#include "agent/pages.h"

#include "agent/agent.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *pages_map(size_t size_bytes, bool wiped_by_fork)
{
    KEEP_ERRNO;
    long memory = syscall(SYS_mmap, NULL, size_bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (memory == -1)
        return NULL;
    syscall(SYS_madvise, memory, size_bytes, MADV_NOHUGEPAGE);
    if (wiped_by_fork && syscall(SYS_madvise, memory, size_bytes, MADV_WIPEONFORK) != 0) {
        pages_unmap((void *)memory, size_bytes);
        return NULL;
    }
    return (void *)memory;
}

void pages_unmap(void *memory, size_t size_bytes)
{
    syscall(SYS_munmap, memory, size_bytes);
}
