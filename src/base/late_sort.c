#include "base/late_sort.h"

#include "base/vec.h"

size_t late_sort(LateArray array, GCompareDataFunc compare, void *context)
{
    if (array.sorted_count == array.count)
        return array.count;

    /* Those that are out of order are set aside, sorted, and merged in from the end. */
    size_t size = array.item_size;
    char *first = array.items, *end = first + array.count * size;
    char *kept_end = first + MAX(array.sorted_count, 1) * size;
    VEC(char) late = {0};
    for (const char *item = kept_end; item < end; item += size) {
        if (compare(item, kept_end - size, context) < 0) {
            vec_append(&late, item, size);
            continue;
        }
        if (kept_end != item)
            memcpy(kept_end, item, size);
        kept_end += size;
    }
    g_qsort_with_data(late.items, (int)(late.count / size), size, compare, context);

    while (late.count) {
        const char *last = late.items + late.count - size;
        end -= size;
        if (kept_end > first && compare(kept_end - size, last, context) > 0) {
            kept_end -= size;
            memcpy(end, kept_end, size);
        } else {
            memcpy(end, last, size);
            late.count -= size;
        }
    }
    vec_clear(&late);
    return MIN((size_t)(kept_end - first) / size, array.sorted_count);
}
