#include "model/time_set.h"

void time_set_add(TimeSet *set, int64_t start_ns, int64_t end_ns)
{
    if (start_ns < end_ns)
        vec_push(set, (Stretch){start_ns, end_ns, 0});
}

static int compare_stretches(const void *left, const void *right)
{
    const Stretch *a = left, *b = right;
    return COMPARE(a->start_ns, b->start_ns);
}

static bool is_in_order(const TimeSet *set)
{
    for (size_t i = 1; i < set->count; i++) {
        if (set->items[i].start_ns < set->items[i - 1].start_ns)
            return false;
    }
    return true;
}

void time_set_seal(TimeSet *set)
{
    if (!set->count)
        return;
    if (!is_in_order(set))
        vec_sort(set, compare_stretches);

    Stretch *last = set->items;
    last->before_ns = 0;
    for (size_t i = 1; i < set->count; i++) {
        Stretch next = set->items[i];
        if (next.start_ns <= last->end_ns) {
            last->end_ns = MAX(last->end_ns, next.end_ns);
        } else {
            next.before_ns = last->before_ns + (last->end_ns - last->start_ns);
            *++last = next;
        }
    }
    set->count = (size_t)(last - set->items) + 1;
}

static size_t count_started(const TimeSet *set, int64_t time_ns)
{
    return vec_partition_point(set, stretch, stretch->start_ns <= time_ns);
}

bool time_set_has(const TimeSet *set, int64_t time_ns)
{
    size_t started = count_started(set, time_ns);
    return started && time_ns < set->items[started - 1].end_ns;
}

int64_t time_set_before(const TimeSet *set, int64_t time_ns, size_t *hint)
{
    if ((*hint && set->items[*hint - 1].start_ns > time_ns) ||
        (*hint < set->count && set->items[*hint].start_ns <= time_ns))
        *hint = count_started(set, time_ns);
    if (!*hint)
        return 0;
    const Stretch *last = &set->items[*hint - 1];
    return last->before_ns + (MIN(time_ns, last->end_ns) - last->start_ns);
}

int64_t time_set_overlap(const TimeSet *set, int64_t from_ns, int64_t to_ns)
{
    if (to_ns <= from_ns)
        return 0;
    size_t hint = 0;
    int64_t before_ns = time_set_before(set, from_ns, &hint);
    return time_set_before(set, to_ns, &hint) - before_ns;
}
