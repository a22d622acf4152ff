/* What a sampled block stands for. agent/sampler.h has the reasoning. */
#pragma once

#include <math.h>
#include <stdint.h>

/* Its chance to be sampled, by which every amount is divided. An interval of 0 takes all. */
static inline double sampling_probability(uint64_t size_bytes, uint64_t interval_bytes)
{
    if (!interval_bytes)
        return 1;
    return -expm1(-(double)(size_bytes ? size_bytes : 1) / (double)interval_bytes);
}
