/* A preloaded library that looks symbols up and allocates in its constructor. */
#include "common.h"

#include <dlfcn.h>

__attribute__((constructor)) static void start_early(void)
{
    CHECK(dlsym(RTLD_NEXT, "open"));
    CHECK(!dlsym(RTLD_NEXT, "no_such_symbol") && dlerror());
    char *block = keep(calloc(100, 10));
    CHECK(block[999] == 0);
    block[0] = 7;
    block = keep(realloc(block, 100000));
    CHECK(block[0] == 7);
    free(block);
}
