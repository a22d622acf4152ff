/* Runs code that it generates, keeping frame pointers as JIT compilers do, and lists two of its
 * three functions in a perf map. */
#include "common.h"

#include <sys/mman.h>

static const unsigned char COUNT_DOWN[] = {
    0x55,             /* push %rbp */
    0x48, 0x89, 0xe5, /* mov %rsp, %rbp */
    0x48, 0xff, 0xcf, /* dec %rdi */
    0x75, 0xfb,       /* jnz back to the dec */
    0x5d,             /* pop %rbp */
    0xc3,             /* ret */
};

FRAME static void run_generated(unsigned char *code)
{
    memcpy(code, COUNT_DOWN, sizeof COUNT_DOWN);
    REPEAT_FOR_MS(200, 1, ((void (*)(long))code)(1000000));
}

int main(void)
{
    unsigned char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);

    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    CHECK(map);
    fprintf(map, "%lx %zx jit bare\n", (unsigned long)code, sizeof COUNT_DOWN);
    fprintf(map, "0x%lx 0x%zx jit_prefixed\n", (unsigned long)code + 64, sizeof COUNT_DOWN);
    CHECK(fclose(map) == 0);
    report("pid", getpid());

    for (size_t offset = 0; offset <= 128; offset += 64)
        run_generated(code + offset);
    return 0;
}
