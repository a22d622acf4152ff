/* Uses libgc through dlsym alone, sets a callback behind Sonde's back, forks, and unloads it. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define CALL(library, Result, name, ...) ((Result(*)(size_t))dlsym(library, name))(__VA_ARGS__)

static int steps;

static void on_event(int event)
{
    (void)event;
    steps++;
}

int main(void)
{
    void *gc = dlopen("libgc.so.1", RTLD_LAZY | RTLD_LOCAL);
    CALL(gc, void, "GC_init", 0);
    CALL(gc, void, "GC_set_on_collection_event", (size_t)on_event);
    CALL(gc, void, "GC_gcollect", 0);
    CALL(gc, void *, "GC_malloc", 100);
    int steps_before = steps;
    CALL(gc, void, "GC_gcollect", 0);
    if (!steps_before || steps != 2 * steps_before)
        return 1;

    if (fork() == 0) {
        CALL(gc, void, "GC_gcollect", 0);
        _exit(0);
    }
    wait(NULL);
    printf("collections %lu\n", CALL(gc, unsigned long, "GC_get_gc_no", 0));
    return dlclose(gc);
}
