/* Goes beyond each of Pyroscope's limits: too many stacks, which are too large together, one that
 * is too deep, and labels that it would refuse. Then it waits for its input to end. */
#include "common.h"

#include <sonde.h>

enum {
    PATH_BITS = 15,
    PATH_COUNT = 17000,
};

static volatile int turns;

FRAME static void branch(unsigned path, int bits_left);

FRAME static void left(unsigned path, int bits_left)
{
    branch(path, bits_left);
    turns++;
}

FRAME static void right(unsigned path, int bits_left)
{
    branch(path, bits_left);
    turns--;
}

FRAME static void branch(unsigned path, int bits_left)
{
    if (!bits_left)
        free(keep(malloc(8)));
    else if (path & 1)
        left(path >> 1, bits_left - 1);
    else
        right(path >> 1, bits_left - 1);
    turns++;
}

FRAME static void descend(int depth, unsigned path_count)
{
    if (depth)
        descend(depth - 1, path_count);
    for (unsigned path = 0; !depth && path < path_count; path++)
        branch(path, PATH_BITS);
    turns++;
}

int main(void)
{
    descend(100, PATH_COUNT);
    descend(980, 1);
    sonde_label("http.route", "/cart");
    sonde_label("service_name", "impostor");
    sonde_label("__name__", "impostor");
    for (int i = 0; i < 300; i++) {
        char request[16];
        snprintf(request, sizeof request, "%d", i);
        sonde_label("request", request);
        burn_ms(2);
    }
    report("ready", 1);
    await_end_of_input();
    return 0;
}
