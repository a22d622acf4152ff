#include "record/glibc_heap.h"

#include "record/procfs.h"

#include <unistd.h>

enum {
    ARENA_HEAP_BYTES = 64 << 20, /* the most that one holds, and its alignment */
    CHUNK_FLAGS = 7,
    CHUNK_IS_MAPPED = 2,
};

/* The first words of `heap_info` and of `malloc_chunk`, in glibc's malloc/. */
typedef union {
    struct {
        uint64_t arena; /* follows the header of its first heap */
        uint64_t previous;
        uint64_t used_bytes;
        uint64_t usable_bytes;
    } heap;
    struct {
        uint64_t offset; /* from the start of the mapping */
        uint64_t size_and_flags;
    } chunk;
} Header;

uint64_t glibc_heap_size_at(uint32_t tid, uint64_t address)
{
    Header header;
    if (procfs_read_memory(tid, address, &header, sizeof header) != sizeof header)
        return 0;
    uint64_t page_bytes = (uint64_t)getpagesize();

    if (!header.chunk.offset && header.chunk.size_and_flags % page_bytes == CHUNK_IS_MAPPED)
        return header.chunk.size_and_flags & ~(uint64_t)CHUNK_FLAGS;

    bool is_heap = address % ARENA_HEAP_BYTES == 0 && header.heap.arena &&
                   header.heap.arena % ARENA_HEAP_BYTES < page_bytes &&
                   header.heap.previous % ARENA_HEAP_BYTES == 0 &&
                   header.heap.usable_bytes % page_bytes == 0 &&
                   header.heap.used_bytes <= header.heap.usable_bytes &&
                   header.heap.usable_bytes <= ARENA_HEAP_BYTES;
    return is_heap ? header.heap.usable_bytes : 0;
}
