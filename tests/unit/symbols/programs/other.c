#include "mix.h"

extern volatile int seed;

int other(int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += middle(&seed);
    return sum;
}
