/* Has the functions, the zone and the thread that the examples in --help name. */
#include <pthread.h>
#include <sonde.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static void *volatile kept;
static volatile unsigned sum;

APART static void *xmalloc(size_t size)
{
    return kept = malloc(size);
}

APART static void checksum(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {
        for (unsigned i = 0; i < 100000; i++)
            sum += i;
    }
}

APART static void parse_line(void)
{
    kept = xmalloc(16 << 20);
    checksum();
    sum++;
}

APART static void parse(void)
{
    SONDE_ZONE("parse");
    parse_line();
    usleep(1000);
}

APART static void *handle_request(void *unused)
{
    SONDE_THREAD_NAME("worker");
    parse();
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, handle_request, NULL);
    return pthread_join(thread, NULL);
}
