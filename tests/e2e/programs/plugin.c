/* A library to be loaded at run time. WORK names its inner function. */
#include "common.h"

#include <dlfcn.h>

#ifndef WORK
#define WORK plugin_work
#endif

static __thread char scratch[256];

FRAME static void WORK(int ms)
{
    keep(malloc(LARGE));
    burn_ms(ms);
}

void plugin_run(int ms)
{
    CHECK(scratch[0]++ == 0);
    WORK(ms);
}

/* The loader resolves both names relative to the library that calls dlopen. */
void plugin_load_siblings(void)
{
    keep(dlopen("$ORIGIN/by_path.so", RTLD_NOW));
    keep(dlopen("by_runpath.so", RTLD_NOW));
}
