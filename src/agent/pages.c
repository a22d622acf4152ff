#include "agent/pages.h"

#include "channel/memory.h"
#include "channel/pool_events.h"

#include <sys/mman.h>
#include <sys/syscall.h>

/* A workspace for each lane, the levels of the watch tables, the link and the variables. */
enum {
    MAX_ENTRIES = CHANNEL_MAX_LANES + CHANNEL_MAX_POOLS + 64
};

PagesEntry pages_list[MAX_ENTRIES];
_Atomic uint32_t pages_count;

/* The linker marks the two ends of our zeroed variables with these. */
extern HIDDEN char __bss_start[], _end[];

static void add_to_list(uint64_t start, uint64_t end)
{
    uint32_t index = pages_count;
    do {
        if (index == MAX_ENTRIES)
            return;
    } while (!atomic_compare_exchange_weak(&pages_count, &index, index + 1));
    pages_list[index].start = pages_round_up(start);
    pages_list[index].end = pages_round_up(end);
}

void pages_list_variables(void)
{
    add_to_list((uintptr_t)__bss_start, (uintptr_t)_end);
}

void *pages_map_once(void *_Atomic *place, size_t size_bytes, bool wiped_by_fork)
{
    void *existing = *place;
    if (existing)
        return existing;

    KEEP_ERRNO;
    long memory = syscall(SYS_mmap, NULL, size_bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (memory == -1)
        return NULL;
    syscall(SYS_madvise, memory, size_bytes, MADV_NOHUGEPAGE);
    if ((wiped_by_fork && syscall(SYS_madvise, memory, size_bytes, MADV_WIPEONFORK) != 0) ||
        !atomic_compare_exchange_strong(place, &existing, (void *)memory)) {
        syscall(SYS_munmap, memory, size_bytes);
        return existing;
    }
    add_to_list((uint64_t)memory, (uint64_t)memory + size_bytes);
    return (void *)memory;
}
