#include "model/weight.h"

#include "trace/sampling.h"

double weight_probability(const Recording *recording, const Block *block)
{
    if (recording->settings.heap_mode != HEAP_MODE_SAMPLED)
        return 1;
    return sampling_probability((uint64_t)block->size_bytes,
                                recording->settings.heap_interval_bytes);
}

/* Uniform in [0, 1). A block's time is unique in its process, and the same in every segment. */
static double dither(const Block *block)
{
    uint64_t bits = (uint64_t)block->alloc_ns;
    for (int round = 0; round < 3; round++)
        bits = (bits ^ (bits >> 31)) * UINT64_C(0x9e3779b97f4a7c15);
    return (double)(bits >> 11) * 0x1p-53;
}

static Estimate scale(double amount, double p, double threshold)
{
    double scaled = amount / p;
    double whole = floor(scaled);
    return (Estimate){(int64_t)whole + (scaled - whole > threshold), scaled * scaled * (1 - p)};
}

Weight weight_of_sample(uint64_t interval_bytes, const Block *block)
{
    double p = sampling_probability((uint64_t)block->size_bytes, interval_bytes);
    double threshold = dither(block);
    return (Weight){scale(1, p, threshold), scale((double)block->size_bytes, p, threshold)};
}
