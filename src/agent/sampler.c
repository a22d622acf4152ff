#include "agent/sampler.h"

#include "channel/stamp.h"

THREAD_LOCAL Sampler sampler;

/* SplitMix64: any seed will do, and neighbouring seeds give unrelated streams. */
static uint64_t next_random(void)
{
    uint64_t z = sampler.random += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

/* Returns a fraction of 2^64 that is exponential with mean 1, by von Neumann's method, and its
 * whole part in *whole. It needs only comparisons: no libm, and the program's floating-point flags
 * and traps stay out of it. A run of falling numbers that starts at x has an odd length with
 * probability exp(-x). */
static uint64_t draw_exponential(uint64_t *whole)
{
    for (*whole = 0;; ++*whole) {
        uint64_t first = next_random();
        bool is_odd = true;
        for (uint64_t last = first, next; (next = next_random()) < last; last = next)
            is_odd = !is_odd;
        if (is_odd)
            return first;
    }
}

/* One more than the whole part of the gap, so that `size >= countdown` means `size > gap`. */
uint64_t sampler_draw(uint64_t interval_bytes)
{
    if (!sampler.random) {
        sampler.random = (uintptr_t)&sampler;
        sampler.random = next_random() ^ stamp_clock_ns(CLOCK_MONOTONIC);
    }
    uint64_t whole;
    unsigned __int128 fraction = draw_exponential(&whole);
    return whole * interval_bytes + (uint64_t)(fraction * interval_bytes >> 64) + 1;
}

bool sampler_count(SamplerPause *pause, size_t size_bytes, uint64_t interval_bytes)
{
    if (!sampler.is_armed) {
        sampler.is_armed = true;
        pause->countdown = sampler_draw(interval_bytes);
    }
    bool is_due = size_bytes >= pause->countdown;
    pause->countdown = is_due ? sampler_draw(interval_bytes) : pause->countdown - size_bytes;
    return is_due;
}

void sampler_retire(SamplerPause *pause)
{
    sampler.is_armed = true;
    pause->countdown = UINT64_MAX;
}

void sampler_forget(void)
{
    sampler = (Sampler){0};
}
