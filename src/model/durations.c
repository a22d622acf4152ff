#include "model/durations.h"

#include "base/arena.h"

#include <math.h>

enum {
    EVEN_BUCKET_LIMIT = 12,
    WIDE_SPREAD = 20, /* the ratio of the longest to the shortest */
    FEW = 40,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
};

static void sort_few(int64_t *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        int64_t item = items[i];
        size_t place = i;
        for (; place && items[place - 1] > item; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static void sort_by_digit(const int64_t *from, int64_t *to, size_t count, unsigned shift)
{
    size_t places[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[((uint64_t)from[i] >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[((uint64_t)from[i] >> shift) % DIGITS]++] = from[i];
}

/* Most have two digits, and the few outliers would each cost all the others a pass. So those that
 * have more digits are moved to the end, and sorted apart. */
void durations_sort(int64_t *items, size_t count)
{
    g_autofree int64_t *spare = count > FEW ? g_new(int64_t, count) : NULL;
    for (unsigned bits = 2 * DIGIT_BITS; count > FEW; bits += 2 * DIGIT_BITS) {
        size_t short_count = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t item = items[i];
            if ((uint64_t)item >> (bits - 1) > 1)
                continue;
            items[i] = items[short_count];
            items[short_count++] = item;
        }
        for (unsigned shift = 0; short_count && shift < bits; shift += 2 * DIGIT_BITS) {
            sort_by_digit(items, spare, short_count, shift);
            sort_by_digit(spare, items, short_count, shift + DIGIT_BITS);
        }
        items += short_count;
        count -= short_count;
    }
    sort_few(items, count);
}

void durations_clear_set(DurationSet *set)
{
    vec_clear(&set->runs);
    vec_clear(&set->loose);
}

static size_t count_below(const DurationRun *run, int64_t limit_ns)
{
    return vec_partition_point(run, duration_ns, *duration_ns < limit_ns);
}

/* Bisects the range of values, and keeps of each run only the part that is still within it. */
int64_t durations_at(const DurationSet *set, int64_t index)
{
    size_t count = set->runs.count, rank = (size_t)index;
    g_assert(count);
    g_auto(Arena) scratch = {0};
    DurationRun *runs = arena_new(&scratch, DurationRun, count);
    size_t *splits = arena_new(&scratch, size_t, count);
    memcpy(runs, set->runs.items, count * sizeof *runs);
    for (;;) {
        int64_t low_ns = INT64_MAX, high_ns = 0;
        for (size_t i = 0; i < count; i++) {
            low_ns = MIN(low_ns, runs[i].items[0]);
            high_ns = MAX(high_ns, *vec_last(&runs[i]));
        }
        if (low_ns >= high_ns)
            return low_ns;

        /* The geometric mean, because durations have long tails. */
        int64_t limit_ns = (int64_t)sqrt(((double)low_ns + 1) * (double)high_ns);
        if (high_ns / 2 <= low_ns)
            limit_ns = high_ns - (high_ns - low_ns) / 2;
        size_t below = 0;
        for (size_t i = 0; i < count; i++)
            below += splits[i] = count_below(&runs[i], limit_ns);

        bool is_below = rank < below;
        rank -= is_below ? 0 : below;
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            runs[kept] = is_below
                             ? (DurationRun){runs[i].items, splits[i]}
                             : (DurationRun){runs[i].items + splits[i], runs[i].count - splits[i]};
            kept += runs[kept].count > 0;
        }
        count = kept;
    }
}

DurationRanks durations_rank_set(DurationSet *set)
{
    durations_sort(set->loose.items, set->loose.count);
    if (set->loose.count)
        vec_push(&set->runs, (DurationRun){set->loose.items, set->loose.count});
    if (!set->runs.count)
        return (DurationRanks){0};

    DurationRanks ranks = {.min_ns = INT64_MAX};
    vec_each (run, &set->runs) {
        ranks.count += (int64_t)run->count;
        ranks.min_ns = MIN(ranks.min_ns, run->items[0]);
        ranks.max_ns = MAX(ranks.max_ns, *vec_last(run));
    }
    ranks.median_ns = durations_at(set, (ranks.count - 1) / 2);
    ranks.p99_ns = durations_at(set, (ranks.count * 99 - 1) / 100);
    return ranks;
}

DurationRanks durations_rank(Durations *durations)
{
    DurationSet set = {.loose = *durations};
    DurationRanks ranks = durations_rank_set(&set);
    vec_clear(&set.runs);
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

DurationBuckets durations_histogram_set(const DurationSet *set, const DurationRanks *ranks)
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
    vec_each (run, &set->runs) {
        DurationRun rest = *run;
        for (DurationBucket *bucket = buckets.items; rest.count; bucket++) {
            size_t count = rest.items[0] < bucket->to_ns ? count_below(&rest, bucket->to_ns) : 0;
            bucket->count += (int64_t)count;
            rest = (DurationRun){rest.items + count, rest.count - count};
        }
    }
    return buckets;
}

DurationBuckets durations_histogram(const Durations *ranked, const DurationRanks *ranks)
{
    DurationRun run = {ranked->items, ranked->count};
    return durations_histogram_set(&(DurationSet){.runs = {&run, 1, 1}}, ranks);
}

static bool is_before(const Instance *a, const Instance *b)
{
    return a->duration_ns != b->duration_ns ? a->duration_ns > b->duration_ns
                                            : a->start_ns < b->start_ns;
}

bool durations_would_take(const Slowest *slowest, int64_t start_ns, int64_t duration_ns)
{
    return slowest->count < SLOWEST_LIMIT ||
           is_before(&(Instance){.start_ns = start_ns, .duration_ns = duration_ns},
                     vec_last(slowest));
}

void durations_offer(Slowest *slowest, Instance instance)
{
    if (!durations_would_take(slowest, instance.start_ns, instance.duration_ns))
        return;
    if (slowest->count < SLOWEST_LIMIT)
        slowest->count++;
    size_t place = slowest->count - 1;
    for (; place && is_before(&instance, &slowest->items[place - 1]); place--)
        slowest->items[place] = slowest->items[place - 1];
    slowest->items[place] = instance;
}
