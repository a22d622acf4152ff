/* A figure and how far sampling may have put it off. */
#pragma once

#include <math.h>
#include <stdint.h>

typedef struct {
    int64_t value;
    double variance; /* 0 if it is exact */
} Estimate;

/* For independent estimates. Saturates, because a trace can claim any size. */
static inline void estimate_add(Estimate *sum, Estimate term)
{
    if (__builtin_add_overflow(sum->value, term.value, &sum->value))
        sum->value = term.value > 0 ? INT64_MAX : INT64_MIN;
    sum->variance += term.variance;
}

/* The standard error. */
static inline int64_t estimate_error(Estimate estimate)
{
    return llround(sqrt(estimate.variance));
}
