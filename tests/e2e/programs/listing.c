/* Allocates known amounts on known lines, through recursion, inlining and a cold path. */
#include "common.h"

static volatile int spins = 1;

NO_FRAME void inner(void)
{
    free(keep(malloc(2 * LARGE)));
}

NO_FRAME void outer(void)
{
    inner();
}

FRAME static void host(void)
{
    outer();
    free(keep(malloc(3 * LARGE))); /* <b>&amp;</b> */
}

// NOLINTNEXTLINE(misc-no-recursion)
FRAME static int fib(int n)
{
    if (n < 2) {
        free(keep(malloc(LARGE)));
        return n;
    }
    int left = fib(n - 1);
    int right = fib(n - 2);
    return left + right;
}

__attribute__((cold)) FRAME static void rare(void)
{
    free(keep(malloc(5 * LARGE)));
}

FRAME static void split(void)
{
    if (spins == 1) {
        rare();
        spins = 2;
    }
    spins++;
}

FRAME static void spin(int ms)
{
    burn_ms(ms);
}

int main(int argc, char **argv)
{
    host();
    split();
    spin(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0);
    return fib(5) != 5;
}
