/* Loads, runs and unloads libraries or programs, as its input tells it: "verb number". The file
 * for a number is its name in the present directory. */
#include "common.h"

#include <dlfcn.h>

int main(void)
{
    static void *libraries[4096];
    char verb[16], digits[8], path[16];
    while (scanf("%15s %7s", verb, digits) == 2) {
        void **library = &libraries[strtoul(digits, NULL, 10) % COUNT_OF(libraries)];
        snprintf(path, sizeof path, "./%s", digits);
        if (strcmp(verb, "load") == 0) {
            *library = keep(dlopen(path, RTLD_NOW));
        } else if (strcmp(verb, "run") == 0) {
            ((void (*)(int))keep(dlsym(*library, "plugin_run")))(0);
        } else if (strcmp(verb, "unload") == 0) {
            CHECK(dlclose(*library) == 0);
        } else if (strcmp(verb, "spawn") == 0) {
            pid_t child = fork();
            if (child == 0)
                _exit(execl(path, path, NULL));
            await_success(child);
        }
        report(verb, getpid());
    }
    return 0;
}
