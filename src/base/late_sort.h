/* Sorts an array that grows at its end, mostly in order. The cost follows what is new and how far
 * back it belongs, and not the size of the whole. */
#pragma once

#include <glib.h>

typedef struct {
    void *items;
    size_t item_size;
    size_t count;
    size_t sorted_count; /* so many at the start are known to be in order */
} LateArray;

/* Equal items keep their order. Returns how many of those known to be in order have not moved. */
size_t late_sort(LateArray array, GCompareDataFunc compare, void *context);
