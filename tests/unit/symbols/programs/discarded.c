/* Once the linker drops `unused`, its debug data lies from address 0 over all the real code. */
#include "mix.h"

#define TIMES_4(code) code code code code
#define TIMES_1024(code) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(code)))))

volatile int seed;

void unused(void)
{
    TIMES_1024(seed = middle(&seed);)
}

int main(void)
{
    return seed * seed;
}
