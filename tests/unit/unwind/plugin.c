/* A library to load, bind lazily and unload. */
#include <stdlib.h>

static volatile long parsed;

__attribute__((constructor)) static void parse(void)
{
    parsed = strtol("12", NULL, 10);
}
