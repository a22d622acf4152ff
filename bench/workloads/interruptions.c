/* Reads the clock in a loop, and sums the gaps that are too long for the loop and too short for
 * another task's turn.
 *
 * Usage: interruptions SECONDS
 * Prints JSON: the time taken from it over SECONDS of its own running. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    SHORTEST_NS = 1000,
    LONGEST_NS = 200000,
};

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: interruptions SECONDS");
    long left_ns = strtol(argv[1], NULL, 10) * 1000000000, taken_ns = 0;
    for (long last_ns = now_ns(); left_ns > 0;) {
        long gap_ns = now_ns() - last_ns;
        last_ns += gap_ns;
        if (gap_ns < LONGEST_NS)
            left_ns -= gap_ns;
        if (gap_ns < LONGEST_NS && gap_ns >= SHORTEST_NS)
            taken_ns += gap_ns;
    }
    printf("{\"taken_ns\": %ld}\n", taken_ns);
    return 0;
}
