/* Has the functions, the zone and the thread that the examples in --help name. */
#include "common.h"

#include <sonde.h>

static void *volatile kept;
static volatile unsigned sum;

FRAME static void *xmalloc(size_t size)
{
    return kept = malloc(size);
}

FRAME static void checksum(void)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {
        for (unsigned i = 0; i < 100000; i++)
            sum += i;
    }
}

FRAME static void parse_line(void)
{
    kept = xmalloc(16 << 20);
    checksum();
    sum++;
}

FRAME static void parse(void)
{
    SONDE_ZONE("parse");
    parse_line();
    usleep(1000);
}

FRAME static void *handle_request(void *unused)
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
