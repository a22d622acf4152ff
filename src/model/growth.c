#include "model/growth.h"

#include <math.h>

#define STARTUP_END 0.1
#define FLEETING 0.005 /* a mean lifetime below this is churn */

enum {
    ENOUGH_BLOCKS = 8
};

static unsigned part_at(double position, unsigned parts)
{
    return MIN((unsigned)(position * parts), parts - 1);
}

void growth_add(Growth *growth, double start, double end, Weight weight)
{
    double bytes = (double)weight.bytes.value;
    bool survives = end > 1;
    double life = (survives ? 1 : end) - start;
    growth->count++;
    growth->freed_count += !survives;
    growth->bytes += bytes;
    growth->variance += weight.bytes.variance;
    growth->byte_time += bytes * life;
    growth->object_time += (double)weight.objects.value * life;
    if (start < STARTUP_END)
        growth->early_byte_time += bytes * life;

    unsigned first = part_at(start, 4);
    if (survives) {
        growth->survivors[part_at(start, 8)]++;
        growth->last_survivor = MAX(growth->last_survivor, start);
    } else {
        unsigned last = part_at(end, 4);
        if (last == first)
            return;
        growth->turnover++;
        growth->gain_bytes[last] -= bytes;
        growth->gain_variance[last] += bytes * bytes;
    }
    growth->gain_bytes[first] += bytes;
    growth->gain_variance[first] += bytes * bytes;
}

double growth_phase_end(double position)
{
    unsigned quarter = part_at(position, 4);
    return position < STARTUP_END ? STARTUP_END : quarter < 3 ? (quarter + 1) / 4.0 : INFINITY;
}

void growth_add_brief(Growth *growth, double start, double position_per_ns,
                      const BriefBlocks *blocks)
{
    growth->count += blocks->count;
    growth->freed_count += blocks->count;
    growth->bytes += blocks->bytes;
    growth->variance += blocks->variance;
    growth->byte_time += blocks->byte_ns * position_per_ns;
    growth->object_time += blocks->object_ns * position_per_ns;
    if (start < STARTUP_END)
        growth->early_byte_time += blocks->byte_ns * position_per_ns;
}

/* Those allocated in the eighths `first` to `last`. */
static double survivors(const Growth *growth, unsigned first, unsigned last)
{
    double count = 0;
    for (unsigned i = first; i <= last; i++)
        count += growth->survivors[i];
    return count;
}

unsigned growth_spread(const Growth *growth)
{
    unsigned spread = 0;
    for (unsigned i = 4; i < 8; i++)
        spread += growth->survivors[i] > 0;
    return spread;
}

/* A site that frees little has grown if it has survivors. Otherwise they may be replacements. */
bool growth_keeps_most(const Growth *growth)
{
    return 4 * growth->turnover <= survivors(growth, 0, 7);
}

static bool still_grows(const Growth *growth)
{
    const double *gain = growth->gain_bytes;
    const double *variance = growth->gain_variance;
    if (growth_spread(growth) < 3 || survivors(growth, 6, 7) < 2 || gain[3] <= 0)
        return false;
    return growth_keeps_most(growth) || (gain[3] > 2.5 * sqrt(variance[3]) &&
                                         gain[2] + gain[3] > 3.5 * sqrt(variance[2] + variance[3]));
}

/* The end of the run is so long without a survivor that five were due. */
static bool has_stopped(const Growth *growth)
{
    double silence = 1 - growth->last_survivor;
    return silence > 0.1 && silence * survivors(growth, 2, 7) / 0.75 > 5;
}

/* As a cache does that is filled by random keys. */
static bool is_slowing(const Growth *growth)
{
    const double *gain = growth->gain_bytes;
    if (gain[3] + 2 * sqrt(growth->gain_variance[3]) < 0.5 * gain[2])
        return true;

    /* Whatever filled up at this site earlier, an even second half is a leak on top of it. */
    if (survivors(growth, 6, 7) >= 50 && gain[3] >= 0.8 * gain[2])
        return false;
    double before = survivors(growth, 1, 3);
    double after = survivors(growth, 5, 7);
    return after < 0.45 * before && before - after > 2.5 * sqrt(before + after);
}

bool growth_is_steady(const Growth *growth, int64_t lost_frees)
{
    return survivors(growth, 2, 7) - (double)lost_frees >= ENOUGH_BLOCKS && still_grows(growth) &&
           !has_stopped(growth) && !is_slowing(growth);
}

bool growth_is_even(const Growth *growth, int64_t lost_frees)
{
    double old = survivors(growth, 1, 3);
    return growth_is_steady(growth, lost_frees) && old >= ENOUGH_BLOCKS &&
           old >= 0.6 * survivors(growth, 5, 7);
}

/* As one buffer does that is moved to a larger one again and again. */
static bool swells(const Growth *growth)
{
    const double *gain = growth->gain_bytes;
    return gain[1] >= 0 && gain[2] >= 0 && gain[3] >= 0 &&
           (gain[1] > 0) + (gain[2] > 0) + (gain[3] > 0) >= 2;
}

static bool is_fleeting(const Growth *growth)
{
    bool holds_few = growth->object_time < 4 && growth->freed_count >= ENOUGH_BLOCKS;
    return 2 * growth->freed_count >= growth->count &&
           (growth->byte_time <= FLEETING * growth->bytes || holds_few);
}

static bool is_from_startup(const Growth *growth)
{
    /* One or two early samples could as well be the first of a slow leak. */
    bool is_certain = growth->count >= 4 || sqrt(growth->variance) <= 0.3 * growth->bytes;
    return is_certain && growth->byte_time > 0 &&
           growth->early_byte_time >= 0.9 * growth->byte_time &&
           survivors(growth, 2, 7) < 0.1 * growth->count;
}

static bool has_levelled_off(const Growth *growth)
{
    const double *gain = growth->gain_bytes;
    const double *variance = growth->gain_variance;
    if (growth->count < ENOUGH_BLOCKS)
        return false;
    if (!growth_keeps_most(growth) && growth->turnover >= ENOUGH_BLOCKS &&
        gain[3] < 2 * sqrt(variance[3]))
        return true;
    if (survivors(growth, 0, 5) >= ENOUGH_BLOCKS && survivors(growth, 6, 7) == 0)
        return true;
    for (unsigned i = 0; i < 3; i++) {
        if (gain[3] < 0.5 * gain[i] && gain[i] - gain[3] > 3 * sqrt(variance[i] + variance[3]))
            return true;
    }
    return false;
}

Verdict growth_classify(const Growth *growth)
{
    if (growth->count == 0)
        return VERDICT_STARTUP; /* it has only what was there before the process was */
    if (is_fleeting(growth))
        return survivors(growth, 1, 6) >= 2 || swells(growth) ? VERDICT_UNCLEAR : VERDICT_CHURN;
    if (is_from_startup(growth))
        return VERDICT_STARTUP;
    return has_levelled_off(growth) ? VERDICT_CACHE : VERDICT_UNCLEAR;
}

double growth_rate(const Growth *growth)
{
    return (growth->gain_bytes[1] + growth->gain_bytes[2] + growth->gain_bytes[3]) /
           (1 - GROWTH_RATE_START);
}
