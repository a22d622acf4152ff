/* One call path, main > outer > inlined > INNER, to be built in many ways. */
#include "common.h"

#ifndef INNER
#define INNER inner
#endif

FRAME static void INNER(void)
{
    keep(malloc(LARGE));
    burn_ms(60);
    burn_ms(60);
}

NO_FRAME void inlined(void)
{
    INNER();
}

FRAME void outer(void)
{
    inlined();
}

/* With an argument, it first says that it has started and waits. */
int main(int argc, char **argv)
{
    if (argc > 1) {
        report(argv[1], 1);
        await_end_of_input();
    }
    outer();
    return 0;
}
