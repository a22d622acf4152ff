/* On x86-64 the thread's descriptor (`struct pthread`, in glibc's nptl/descr.h) is at the very top
 * of its stack, and stays there until the stack is unmapped. Its layout changes between versions,
 * so we go by two things that do not: its first and third words point to itself, and further on
 * are the address and the size of the stack, side by side. */
#include "record/glibc_stack.h"

#include "record/procfs.h"

enum {
    PAGE_BYTES = 4096,
    PAGE_WORDS = PAGE_BYTES / sizeof(uint64_t),
};

uint64_t glibc_stack_bottom(uint32_t tid, uint64_t top)
{
    uint64_t words[PAGE_WORDS], page = top - PAGE_BYTES;
    if (procfs_read_memory(tid, page, words, sizeof words) != sizeof words)
        return 0;
    bool is_in_descriptor = false;
    for (size_t i = 0; i + 2 < PAGE_WORDS; i++) {
        uint64_t address = page + i * sizeof *words;
        is_in_descriptor |= words[i] == address && words[i + 2] == address;
        if (is_in_descriptor && words[i] && words[i] < page && words[i] % PAGE_BYTES == 0 &&
            words[i + 1] == top - words[i])
            return words[i];
    }
    return 0;
}
