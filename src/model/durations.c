#include "model/durations.h"

#include <stdbool.h>

enum {
    EVEN_BUCKET_LIMIT = 12,
    WIDE_SPREAD = 20, /* the ratio of the longest to the shortest */
};

/* Puts at `rank` what sorting would, with nothing larger before it and nothing smaller after. The
 * pivots are random so that no order of input is slow. */
static int64_t select_rank(int64_t *items, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        int64_t pivot = items[low + (ptrdiff_t)g_random_int() % (high - low + 1)];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (items[left] < pivot)
                left++;
            while (items[right] > pivot)
                right--;
            if (left <= right) {
                int64_t moved = items[left];
                items[left++] = items[right];
                items[right--] = moved;
            }
        }
        if (right < rank)
            low = left;
        if (rank < left)
            high = right;
    }
    return items[rank];
}

DurationRanks durations_rank(Durations *durations)
{
    ptrdiff_t count = (ptrdiff_t)durations->count;
    if (!count)
        return (DurationRanks){0};
    DurationRanks ranks = {count, .min_ns = INT64_MAX};
    vec_each (duration_ns, durations) {
        ranks.min_ns = MIN(ranks.min_ns, *duration_ns);
        ranks.max_ns = MAX(ranks.max_ns, *duration_ns);
    }
    ptrdiff_t median = (count - 1) / 2, p99 = (count * 99 - 1) / 100;
    ranks.median_ns = select_rank(durations->items, count, median);
    ranks.p99_ns = select_rank(durations->items + median, count - median, p99 - median);
    return ranks;
}

/* The least of 1, 2, 5, 10… that is larger. */
static int64_t next_round(int64_t value)
{
    int64_t power = 1;
    while (power * 5 <= value)
        power *= 10;
    return power > value ? power : power * 2 > value ? power * 2 : power * 5;
}

DurationBuckets durations_histogram(const Durations *durations, const DurationRanks *ranks)
{
    DurationBuckets buckets = {0};
    if (!ranks->count)
        return buckets;

    bool is_wide = ranks->max_ns / WIDE_SPREAD > ranks->min_ns;
    /* Narrower than a hundredth, the edges would all print alike. */
    int64_t width_ns =
        next_round(MAX((ranks->max_ns - ranks->min_ns) / EVEN_BUCKET_LIMIT, ranks->max_ns / 100));
    for (int64_t from_ns = is_wide ? 0 : ranks->min_ns / width_ns * width_ns;
         from_ns <= ranks->max_ns;) {
        int64_t to_ns = is_wide ? next_round(from_ns) : from_ns + width_ns;
        if (to_ns > ranks->min_ns)
            vec_push(&buckets, (DurationBucket){from_ns, to_ns, 0});
        from_ns = to_ns;
    }
    g_assert(buckets.items);
    vec_each (duration_ns, durations)
        buckets.items[vec_partition_point(&buckets, bucket, bucket->to_ns <= *duration_ns)].count++;
    return buckets;
}

static bool is_before(const Instance *a, const Instance *b)
{
    return a->duration_ns != b->duration_ns ? a->duration_ns > b->duration_ns
                                            : a->start_ns < b->start_ns;
}

void durations_offer(Slowest *slowest, Instance instance)
{
    if (slowest->count < SLOWEST_LIMIT)
        slowest->count++;
    else if (!is_before(&instance, vec_last(slowest)))
        return;
    size_t place = slowest->count - 1;
    for (; place && is_before(&instance, &slowest->items[place - 1]); place--)
        slowest->items[place] = slowest->items[place - 1];
    slowest->items[place] = instance;
}
