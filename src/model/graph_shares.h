/* Divides a profile's samples among threads, each of which sums its share in tables of its own. */
#pragma once

#include "base/parallel.h"
#include "model/profile.h"

static inline size_t graph_share_count(const Profile *profile)
{
    const size_t samples_worth_a_thread = 4096;
    size_t worthwhile = profile->samples.count / samples_worth_a_thread;
    return worthwhile > 1 ? MIN(worthwhile, parallel_width()) : 1;
}

/* In `samples`. */
static inline Span graph_share(const Profile *profile, size_t index, size_t share_count)
{
    size_t first = profile->samples.count * index / share_count;
    size_t end = profile->samples.count * (index + 1) / share_count;
    return (Span){(uint32_t)first, (uint32_t)(end - first)};
}
