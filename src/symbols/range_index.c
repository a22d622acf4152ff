/* Ranges are sorted by start, and each links to the last earlier one that is still open where it
 * starts. All the ranges that contain an address are on the chain from the last one that starts at
 * or before it, so a look-up costs a binary search and one step for each level of nesting. */
#include "symbols/range_index.h"

void range_index_add(RangeIndex *index, uint64_t start, uint64_t end, uint32_t value)
{
    if (start < end)
        vec_push(&index->ranges, (Range){.start = start, .end = end, .value = value});
}

void range_index_clear(RangeIndex *index)
{
    vec_clear(&index->ranges);
    index->sorted_count = 0;
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const Range *)a)->start, ((const Range *)b)->start);
}

/* Merges the sorted runs before and after `middle`, from the back. */
static void merge(Range *ranges, size_t middle, size_t count)
{
    g_autofree Range *added = g_memdup2(ranges + middle, (count - middle) * sizeof *ranges);
    for (size_t left = middle, right = count - middle; right > 0;) {
        Range *target = &ranges[left + right - 1];
        if (left > 0 && ranges[left - 1].start > added[right - 1].start)
            *target = ranges[--left];
        else
            *target = added[--right];
    }
}

static void sort(RangeIndex *index)
{
    Range *ranges = index->ranges.items;
    size_t count = index->ranges.count;

    /* The largest indexes are added in order. */
    size_t sorted = MAX(index->sorted_count, 1);
    while (sorted < count && ranges[sorted - 1].start <= ranges[sorted].start)
        sorted++;
    if (sorted < count) {
        qsort(ranges + sorted, count - sorted, sizeof *ranges, compare_starts);
        merge(ranges, sorted, count);
    }
    index->sorted_count = count;

    uint64_t reach = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t link = i;
        while (link && ranges[link - 1].end <= ranges[i].start)
            link = ranges[link - 1].overlapped;
        ranges[i].overlapped = link;
        ranges[i].reach = reach = MAX(reach, ranges[i].end);
    }
}

/* `order` is 1 for the greatest value and -1 for the least. */
static const Range *find(RangeIndex *index, uint64_t address, int order)
{
    if (index->sorted_count < index->ranges.count)
        sort(index);

    const Range *ranges = index->ranges.items;
    size_t low = vec_partition_point(&index->ranges, other, other->start <= address);

    const Range *best = NULL;
    for (size_t link = low; link && ranges[link - 1].reach > address;) {
        const Range *range = &ranges[link - 1];
        if (address < range->end && (!best || COMPARE(range->value, best->value) == order))
            best = range;
        link = range->overlapped;
    }
    return best;
}

const Range *range_index_least(RangeIndex *index, uint64_t address)
{
    return find(index, address, -1);
}

const Range *range_index_greatest(RangeIndex *index, uint64_t address)
{
    return find(index, address, 1);
}
