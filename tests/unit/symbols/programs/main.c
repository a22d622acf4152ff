/* With other.c: inlining across a header, a cold path, a clone and calls through the PLT. */
#include "mix.h"

#include <stdio.h>
#include <stdlib.h>

volatile int seed;

__attribute__((noinline)) int outer(void)
{
    return middle(&seed) + 1;
}

static __attribute__((noinline)) int scaled(int value, int factor)
{
    if (value == 12345)
        abort();
    return printf("%d\n", value * factor);
}

int main(int count, char **arguments)
{
    int (*volatile print)(const char *) = puts;
    print(arguments[0]);
    puts(arguments[0]);
    return scaled(outer(), 7) + scaled(other(count), 7);
}
