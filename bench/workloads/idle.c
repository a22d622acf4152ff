/* Starts threads that block for good, and measures its parent, which is the recorder.
 *
 * Usage: idle THREADS SECONDS
 * Prints JSON: the share of a core that the parent used over SECONDS, once all had settled. */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    STACK_BYTES = 128 << 10,
    SETTLE_SECONDS = 2,
};

static pthread_barrier_t never_full;

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    if (clock_gettime(clock, &now) != 0)
        err(1, "clock_gettime");
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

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
    clockid_t parent_clock;
    if (clock_getcpuclockid(getppid(), &parent_clock) != 0)
        errx(1, "cannot read the parent's CPU clock");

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

    double start_s = seconds_on(CLOCK_MONOTONIC), used_before_s = seconds_on(parent_clock);
    sleep(seconds);
    double used_s = seconds_on(parent_clock) - used_before_s;
    double elapsed_s = seconds_on(CLOCK_MONOTONIC) - start_s;
    printf("{\"parent_share\": %.6f}\n", used_s / elapsed_s);
    return 0;
}
