/* Usage: stages FIRST_MS SECOND_MS. Spends that much CPU time in each of two functions. */
#include "common.h"

FRAME static void first_stage(int ms)
{
    burn_ms(ms);
}

FRAME static void second_stage(int ms)
{
    burn_ms(ms);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    first_stage((int)strtol(argv[1], NULL, 10));
    second_stage((int)strtol(argv[2], NULL, 10));
    return 0;
}
