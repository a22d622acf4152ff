#include "record/timebase.h"

#include "channel/stamp.h"

#include <glib.h>

static bool kernel_trusts_counter(void)
{
    g_autofree char *source = NULL;
    return g_file_get_contents("/sys/devices/system/clocksource/clocksource0/current_clocksource",
                               &source, NULL, NULL) &&
           g_str_equal(g_strchomp(source), COUNTER_CLOCK_SOURCE);
}

/* Reads both clocks at one moment, and tries again if it was interrupted in between. */
static uint64_t read_clocks(bool use_counter, uint64_t *stamp)
{
    enum {
        MAX_TRIES = 16,
        CLOSE_ENOUGH_TICKS = 1000
    };
    if (!use_counter)
        return *stamp = stamp_now(false);

    uint64_t best_ns = 0, best_gap = UINT64_MAX;
    for (int i = 0; i < MAX_TRIES && best_gap > CLOSE_ENOUGH_TICKS; i++) {
        uint64_t before = stamp_now(true), now_ns = stamp_now(false);
        uint64_t gap = stamp_now(true) - before;
        if (gap <= best_gap) {
            best_gap = gap;
            best_ns = now_ns;
            *stamp = before + gap / 2;
        }
    }
    return best_ns;
}

void timebase_start(Timebase *timebase)
{
    *timebase = (Timebase){.use_counter = kernel_trusts_counter()};
    timebase->origin_ns = read_clocks(timebase->use_counter, &timebase->horizon_stamp);
    timebase->origin_unix_ns = stamp_clock_ns(CLOCK_REALTIME);
}

void timebase_begin_round(Timebase *timebase)
{
    timebase->round_start_ns = timebase->horizon_ns;
    timebase->round_start_stamp = timebase->horizon_stamp;
    timebase->horizon_ns = timebase_from_monotonic(
        timebase, read_clocks(timebase->use_counter, &timebase->horizon_stamp));

    unsigned __int128 length_ns = (uint64_t)(timebase->horizon_ns - timebase->round_start_ns);
    uint64_t length_stamps = MAX(timebase->horizon_stamp - timebase->round_start_stamp, 1);
    timebase->ns_per_stamp = (uint64_t)((length_ns << 32) / length_stamps);
}

int64_t timebase_now(const Timebase *timebase)
{
    return timebase_from_monotonic(timebase, stamp_now(false));
}

bool timebase_is_plausible(const Timebase *timebase, uint64_t stamp)
{
    enum {
        SKEW_STAMPS = 100000000
    };
    return stamp < stamp_now(timebase->use_counter) + SKEW_STAMPS;
}
