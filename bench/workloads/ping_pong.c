/* Two threads on one CPU pass a byte back and forth through pipes, and measure themselves.
 *
 * Usage: ping_pong ROUND_TRIPS
 * Prints JSON: the context switches that the kernel counted, and the wall time for each. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static int ping[2], pong[2];

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static long switches_so_far(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static void stay_on_this_cpu(void)
{
    cpu_set_t one;
    size_t cpu = (size_t)sched_getcpu();
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        err(1, "sched_setaffinity");
}

static void *echo(void *unused)
{
    char byte;
    while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
        ;
    close(pong[1]);
    return unused;
}

int main(int argc, char **argv)
{
    long round_trips = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (round_trips < 1)
        errx(2, "usage: ping_pong ROUND_TRIPS");
    stay_on_this_cpu();
    pthread_t partner;
    if (pipe(ping) != 0 || pipe(pong) != 0 || pthread_create(&partner, NULL, echo, NULL) != 0)
        errx(1, "cannot start the other thread");

    long switches_before = switches_so_far();
    double start_ns = now_ns();
    char byte = 0;
    for (long i = 0; i < round_trips; i++) {
        if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
            errx(1, "a round trip failed");
    }
    double elapsed_ns = now_ns() - start_ns;
    long switches = switches_so_far() - switches_before;

    close(ping[1]);
    pthread_join(partner, NULL);
    printf("{\"switches\": %ld, \"switch_ns\": %.1f}\n", switches, elapsed_ns / (double)switches);
    return 0;
}
