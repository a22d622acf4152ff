/* Keeps much memory resident in many mappings, and measures its parent, which is the recorder.
 *
 * Usage: large MEGABYTES MAPPINGS SECONDS
 * Prints JSON: the share of a core that the parent used over SECONDS, once the memory was there. */
#include "parent.h"

#include <string.h>
#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    CHANGES_PER_SECOND = 4,
};

/* The last page stays untouched, so that the mapping is not simply whole; and the one after it is
 * closed, so that the kernel does not join neighbours. */
static char *map_apart(size_t touched_bytes)
{
    char *memory = mmap(NULL, touched_bytes + (size_t)2 * PAGE_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED ||
        mprotect(memory + touched_bytes + PAGE_BYTES, PAGE_BYTES, PROT_NONE) != 0)
        err(1, "cannot map");
    return memset(memory, 1, touched_bytes);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: large MEGABYTES MAPPINGS SECONDS");
    size_t mappings = strtoul(argv[2], NULL, 10);
    size_t each_pages = strtoul(argv[1], NULL, 10) * 1000000 / mappings / PAGE_BYTES + 1;
    for (size_t i = 0; i < mappings; i++)
        map_apart(each_pages * PAGE_BYTES);

    /* RSS keeps moving, because a recorder can skip a process that stands still. */
    ParentWatch watch = parent_watch_start();
    for (size_t i = strtoul(argv[3], NULL, 10) * CHANGES_PER_SECOND; i > 0; i--) {
        map_apart((size_t)64 * PAGE_BYTES);
        usleep(1000000 / CHANGES_PER_SECOND);
    }
    parent_watch_print(watch);
    return 0;
}
