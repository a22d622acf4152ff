/* Knows no collector itself, and sees none. It loads one privately, and calls its run(). */
#include <dlfcn.h>
#include <stddef.h>
#include <string.h>

extern void *GC_malloc(size_t) __attribute__((weak));
extern void *gc_qalloc(size_t) __attribute__((weak));

int main(int count, char **arguments)
{
    if (GC_malloc || gc_qalloc || dlsym(RTLD_DEFAULT, "gc_malloc"))
        return 2;
    if (count < 3)
        return 1;
    void *library = dlopen(arguments[1], RTLD_LAZY | RTLD_LOCAL);
    int (*start_d)(void) = (int (*)(void))dlsym(library, "rt_init");
    void *run = dlsym(library, "run");
    if (!start_d)
        return ((int (*)(const char *))run)(arguments[2]);
    start_d();
    ((void (*)(size_t, const char *))run)(strlen(arguments[2]), arguments[2]);
    return 3;
}
