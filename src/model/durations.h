/* Exact statistics of how long things took. */
#pragma once

#include "base/vec.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    SLOWEST_LIMIT = 10
};

typedef VEC(int64_t) Durations;

/* None may be negative. */
void durations_sort(int64_t *items, size_t count);

/* Sorted durations that belong to someone else. It is never empty. */
typedef struct {
    const int64_t *items;
    size_t count;
} DurationRun;

/* All zeroes is an empty set. */
typedef struct {
    VEC(DurationRun) runs;
    Durations loose; /* in any order */
} DurationSet;

void durations_clear_set(DurationSet *set);

/* By nearest rank: the least duration that this share of them all does not exceed. */
typedef struct {
    int64_t count; /* if it is 0, the rest is unknown */
    int64_t min_ns;
    int64_t median_ns;
    int64_t p99_ns;
    int64_t max_ns;
} DurationRanks;

/* Reorders them. */
DurationRanks durations_rank(Durations *durations);

/* Makes a run of the loose ones, so it may be called only once, and nothing be added after it. */
DurationRanks durations_rank_set(DurationSet *set);

/* What sorting a ranked set would put at `index`. */
int64_t durations_at(const DurationSet *set, int64_t index);

typedef struct {
    int64_t from_ns; /* inclusive */
    int64_t to_ns;   /* exclusive */
    int64_t count;
} DurationBucket;

typedef VEC(DurationBucket) DurationBuckets;

/* Adjacent buckets with round edges: even ones for a narrow spread, and otherwise 1, 2, 5, 10… */
DurationBuckets durations_histogram(const Durations *ranked, const DurationRanks *ranks);
DurationBuckets durations_histogram_set(const DurationSet *set, const DurationRanks *ranks);

typedef struct {
    int64_t start_ns;
    int64_t duration_ns;
    uint32_t thread;
    const void *owner; /* these two are the caller's */
    const void *subject;
} Instance;

/* The longest first, and of equal ones the earliest. All zeroes is an empty list. */
typedef struct {
    Instance items[SLOWEST_LIMIT];
    size_t count;
} Slowest;

void durations_offer(Slowest *slowest, Instance instance);

/* Whether it would keep such an instance. */
bool durations_would_take(const Slowest *slowest, int64_t start_ns, int64_t duration_ns);
