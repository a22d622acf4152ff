/* Loads the libraries that its arguments name. */
#include "common.h"

#include <dlfcn.h>
#include <stdatomic.h>

static void *load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail(dlerror(), __FILE__, __LINE__);
    return library;
}

static void (*_Atomic newest_run)(int);

FRAME static void run(void *library, int ms)
{
    newest_run = (void (*)(int))keep(dlsym(library, "plugin_run"));
    newest_run(ms);
}

static atomic_int stopping;

static void *churn(void *unused)
{
    while (!stopping) {
        free(keep(malloc(100000)));
        usleep(10);
    }
    return unused;
}

static void many(void)
{
    pthread_t thread = start_thread(churn, NULL);
    for (char **path = arguments; *path; path++)
        run(load(*path), 0);
    stopping = 1;
    join_thread(thread);
}

static void one_after_another(void)
{
    for (char **path = arguments; *path; path++) {
        void *library = load(*path);
        run(library, 200);
        report("address", (intptr_t)newest_run);
        CHECK(dlclose(library) == 0);
    }
}

/* Loads the first library and calls the function that the second argument names. */
static void call(void)
{
    ((void (*)(void))keep(dlsym(load(arguments[0]), arguments[1])))();
}

/* Loads and unloads the last library after all the others, and goes on working. */
static void late(void)
{
    void *library = NULL;
    for (char **path = arguments; *path; path++)
        library = load(*path);
    CHECK(library && dlclose(library) == 0);
    free(keep(malloc(LARGE)));
    burn_ms(30);
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    await_success(child);
}

MAIN(SCENARIO(many), SCENARIO(one_after_another), SCENARIO(call), SCENARIO(late))
