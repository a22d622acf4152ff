/* What one recorded block stands for.
 *
 * The agent samples bytes as a Poisson process, so it records a block with the probability
 * p = 1 - exp(-size/interval). Counting that block as 1/p objects and size/p bytes gives unbiased
 * sums (the Horvitz-Thompson estimator), with the variances (1-p)/p² and size²(1-p)/p².
 *
 * Weights are rounded block by block, so that sums over adjacent ranges add up exactly. To stay
 * unbiased, a fraction f rounds up with the probability f, as decided by a hash of the block. */
#pragma once

#include "model/estimate.h"
#include "model/recording.h"

typedef struct {
    Estimate objects;
    Estimate bytes;
} Weight;

static inline void weight_add(Weight *sum, Weight term)
{
    estimate_add(&sum->objects, term.objects);
    estimate_add(&sum->bytes, term.bytes);
}

/* p, which is 1 in an exact recording. */
double weight_probability(const Recording *recording, const Block *block);

Weight weight_of_sample(uint64_t interval_bytes, const Block *block);

static inline Weight weight_under(const TraceSettings *settings, const Block *block)
{
    if (settings->heap_mode == HEAP_MODE_SAMPLED)
        return weight_of_sample(settings->heap_interval_bytes, block);
    return (Weight){.objects = {.value = 1}, .bytes = {.value = block->size_bytes}};
}

static inline Weight weight_of(const Recording *recording, const Block *block)
{
    return weight_under(&recording->settings, block);
}
