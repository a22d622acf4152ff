/* Times empty zones against pairs of rdtsc, in alternating stretches. Usage: zones COUNT
 *
 * Each figure is the mean over all stretches, so waiting for the recorder counts. */
#include <sonde.h>
#include <stdlib.h>
#include <time.h>
#include <x86intrin.h>

enum {
    STRETCHES = 20
};

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_zones(long count)
{
    double start_ns = now_ns();
    for (long i = 0; i < count; i++) {
        SONDE_ZONE("empty");
        __asm__ volatile("" ::: "memory");
    }
    return now_ns() - start_ns;
}

static double time_counter(long count)
{
    double start_ns = now_ns();
    for (long i = 0; i < count; i++) {
        __asm__ volatile("" ::"r"(__rdtsc()));
        __asm__ volatile("" ::"r"(__rdtsc()));
    }
    return now_ns() - start_ns;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 0;
    if (count < STRETCHES)
        return 2;
    double zones_ns = 0, counter_ns = 0;
    for (int i = 0; i < STRETCHES; i++) {
        counter_ns += time_counter(count / STRETCHES);
        zones_ns += time_zones(count / STRETCHES);
    }
    printf("{\"zone_ns\": %.3f, \"counter_ns\": %.3f}\n", zones_ns / (double)count,
           counter_ns / (double)count);
}
