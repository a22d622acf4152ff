/* Starts threads that block for good, and measures its parent, which is the recorder.
 *
 * Usage: idle THREADS SECONDS
 * Prints JSON: the share of a core that the parent used over SECONDS, once all had settled. */
#include "parent.h"

#include <pthread.h>

enum {
    STACK_BYTES = 128 << 10,
    SETTLE_SECONDS = 2,
};

static pthread_barrier_t never_full;

static void *block(void *unused)
{
    pthread_barrier_wait(&never_full);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: idle THREADS SECONDS");
    unsigned threads = (unsigned)strtoul(argv[1], NULL, 10);
    unsigned seconds = (unsigned)strtoul(argv[2], NULL, 10);

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_barrier_init(&never_full, NULL, threads + 1);
    for (unsigned i = 0; i < threads; i++) {
        pthread_t thread;
        if (pthread_create(&thread, &attributes, block, NULL) != 0)
            errx(1, "cannot start thread %u", i);
    }
    sleep(SETTLE_SECONDS);

    ParentWatch watch = parent_watch_start();
    sleep(seconds);
    parent_watch_print(watch);
    return 0;
}
