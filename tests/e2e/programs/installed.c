/* Has a known heap and a zone. It is built against the installed files, as C and as C++. */
#ifdef __cplusplus
#include <sonde.hpp>
#else
#include <sonde.h>
#endif

#include <stdlib.h>

static void *volatile kept;

int main(void)
{
    SONDE_ZONE("installed");
    kept = malloc((size_t)16 << 20);
    return !kept;
}
