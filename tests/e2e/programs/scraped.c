/* Works, allocates and sleeps on one thread until its input ends. Each line of input has the main
 * thread fork a child that leaks and exits, and then hold one more large block. */
#include "common.h"

#include <sonde.h>
#include <stdatomic.h>

static atomic_bool is_over;

FRAME static void compute(void)
{
    burn_ms(4);
}

FRAME static void *replace(void *old, size_t size)
{
    free(old);
    return keep(malloc(size));
}

FRAME static void *serve(void *unused)
{
    static void *cache[16];
    pthread_setname_np(pthread_self(), "server");
    sonde_label("tenant", "acme");
    report("serving", 1);
    for (size_t turn = 0; !is_over; turn++) {
        compute();
        void **slot = &cache[turn % COUNT_OF(cache)];
        *slot = replace(*slot, 100000 + turn * 7919 % 900000);
        usleep(10000);
    }
    return unused;
}

FRAME static void hold(void)
{
    keep(malloc(LARGE));
}

FRAME static void leak_in_child(void)
{
    keep(malloc(LARGE));
    _exit(0);
}

int main(void)
{
    pthread_t server = start_thread(serve, NULL);
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        pid_t child = fork();
        if (!child)
            leak_in_child();
        await_success(child);
        hold();
        report("hold", 1);
    }
    is_over = 1;
    join_thread(server);
    return 0;
}
