/* A library whose constructor maps before anything has allocated, and so before the agent starts.
 */
#include "common.h"

#include <sys/mman.h>

__attribute__((constructor)) FRAME static void map_early(void)
{
    const size_t page = 4096;
    char *memory = mmap(NULL, 8 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED && munmap(memory, 2 * page) == 0);
    memset(memory + 2 * page, 1, 6 * page);
}
