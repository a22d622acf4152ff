/* Reports its argument as an error. */
#include <sonde.h>

#include <stdlib.h>

int main(int argc, char **argv)
{
    void *volatile block = malloc(1 << 20);
    MESSAGE
    free(block);
    return 0;
}
