/* One collection, which lasts until the end of the input. */
#include "common.h"

#include <sonde.h>

int main(void)
{
    SondeCollector collector = sonde_gc_register("slow");
    SONDE_GC_BEGIN(collector, SONDE_GC_COLLECTION);
    sonde_message(SONDE_INFO, "begun");
    report("collecting", 1);
    await_end_of_input();
    SONDE_GC_END(collector, SONDE_GC_COLLECTION);
    return 0;
}
