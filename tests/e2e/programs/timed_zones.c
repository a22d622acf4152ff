/* Zones whose times the program measures itself, from just inside and from just outside. */
#include "common.h"

#include <sonde.h>
#include <sys/mman.h>

FRAME static void in_zone(void)
{
    memset(keep(malloc(LARGE)), 1, LARGE);
    void *pages = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    memset(pages, 1, LARGE);
}

FRAME static void outside(void)
{
    in_zone();
    burn_ms(100);
}

FRAME static int64_t compute(void)
{
    SONDE_ZONE("compute");
    return burn_ms(50);
}

FRAME static void rest(int ms)
{
    SONDE_ZONE("rest");
    CHECK(usleep((useconds_t)ms * 1000) == 0);
}

static void requests(void)
{
    int64_t inner_ns = 0, outer_ns = 0, cpu_ns = 0;
    SONDE_FRAME_MARK(NULL);
    for (int i = 0; i < 4; i++) {
        SONDE_LABEL("kind", i % 2 ? "odd" : "even");
        outer_ns -= clock_ns(CLOCK_MONOTONIC);
        SondeZone zone = SONDE_ZONE_BEGIN("request");
        inner_ns -= clock_ns(CLOCK_MONOTONIC);
        SONDE_ZONE_TEXT("<b>\033[2J");
        SONDE_ZONE_VALUE(-i);
        cpu_ns += compute();
        rest(40);
        inner_ns += clock_ns(CLOCK_MONOTONIC);
        SONDE_ZONE_END(zone);
        outer_ns += clock_ns(CLOCK_MONOTONIC);
        SONDE_PLOT("done", i + 1);
        SONDE_FRAME_MARK(NULL);
    }
    SONDE_LABEL("kind", "load");
    {
        SONDE_ZONE("load");
        in_zone();
    }
    SONDE_LABEL("kind", NULL);
    outside();
    report("inner", inner_ns);
    report("outer", outer_ns);
    report("cpu", cpu_ns);
}

/* Each has a label of its own and an allocation. */
static void many(void)
{
    for (long i = 0, count = strtol(arguments[0], NULL, 10); i < count; i++) {
        char id[24];
        snprintf(id, sizeof id, "%ld", i);
        SONDE_LABEL("request", id);
        SONDE_ZONE("request");
        free(keep(malloc(100)));
    }
}

MAIN(SCENARIO(requests), SCENARIO(many))
