/* Reports its argument as an error. */
#include <sonde.h>

#include <stdlib.h>

int main(int argc, char **argv)
{
    void *volatile block = malloc(1 << 20);
    SONDE_MESSAGE(SONDE_ERROR, argv[argc - 1]);
    free(block);
    return 0;
}
