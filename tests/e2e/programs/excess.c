/* Goes past each limit of the API, and then reports that it is still well. */
#include "common.h"

#include <sonde.h>

FRAME static void nest(int depth)
{
    for (int i = 0; i < depth; i++)
        SONDE_ZONE_BEGIN("nested");
}

int main(void)
{
    static char text[1 << 20];
    memset(text, 'x', sizeof text - 1);
    sonde_message(SONDE_INFO, text);

    int collectors = 0;
    for (int i = 0; i < 1000; i++) {
        char name[32];
        snprintf(name, sizeof name, "name%d", i);
        sonde_label(name, "value");
        sonde_pool_alloc(name, text + i, 2 * LARGE);
        collectors += sonde_gc_register(name) != 0;
    }
    for (int i = 0; i < 100000; i++)
        sonde_script_push("deeper", "excess.script", 1);
    keep(malloc(LARGE));
    for (int i = 0; i < 100000; i++)
        sonde_script_pop();
    nest(70000);
    report("collectors", collectors);
    return 0;
}
