#include "record/merge.h"

#include "record/timebase.h"

void merge_add(Merge *merge, Source *source)
{
    if (source->next_ns != TIME_NEVER)
        vec_push(&merge->heap, source);
}

/* The earlier child of a node, or NULL. */
static Source **earlier_child(Merge *merge, Source **node)
{
    size_t left = 2 * (size_t)(node - merge->heap.items) + 1;
    if (left >= merge->heap.count)
        return NULL;
    Source **child = &merge->heap.items[left];
    return child + (left + 1 < merge->heap.count && child[1]->next_ns < child[0]->next_ns);
}

static void sift_down(Merge *merge, Source **node)
{
    Source *source = *node;
    for (Source **child;
         (child = earlier_child(merge, node)) && (*child)->next_ns < source->next_ns; node = child)
        *node = *child;
    *node = source;
}

void merge_run(Merge *merge, int64_t horizon_ns)
{
    for (size_t i = merge->heap.count / 2; i-- > 0;)
        sift_down(merge, &merge->heap.items[i]);

    Source **first = merge->heap.items;
    while (merge->heap.count && (*first)->next_ns < horizon_ns) {
        Source **second = earlier_child(merge, first);
        (*first)->consume(*first, MIN(second ? (*second)->next_ns : TIME_NEVER, horizon_ns - 1));
        sift_down(merge, first);
    }
    merge->heap.count = 0;
}

void merge_clear(Merge *merge)
{
    vec_clear(&merge->heap);
}
