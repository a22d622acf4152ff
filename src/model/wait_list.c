#include "model/wait_list.h"

#include "base/late_sort.h"

void wait_list_add(WaitList *list, Wait wait)
{
    vec_push(&list->waits, wait);
}

static int compare_scenes(const WaitScene *a, const WaitScene *b)
{
    int order = COMPARE(a->stack.index, b->stack.index);
    order = order ? order : COMPARE(a->cause, b->cause);
    order = order ? order : COMPARE(a->evidence, b->evidence);
    order = order ? order : COMPARE(a->holder_tid, b->holder_tid);
    order = order ? order : COMPARE(a->held_at_ns, b->held_at_ns);
    order = order ? order : strcmp(a->call, b->call);
    return order ? order : strcmp(a->object, b->object);
}

/* Open waits with one start are equal, so that a stable sort leaves the newest last. */
static int compare_waits(const void *left, const void *right, void *scenes)
{
    const Wait *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return COMPARE(a->start_ns, b->start_ns);
    if (a->end_ns != b->end_ns || a->end_ns == TIME_NEVER)
        return COMPARE(a->end_ns, b->end_ns);
    if (a->count != b->count)
        return COMPARE(a->count, b->count);
    return compare_scenes(interner_get(scenes, a->scene), interner_get(scenes, b->scene));
}

static void settle(WaitList *list, const Interner *scenes)
{
    Wait *waits = list->waits.items;
    size_t kept =
        late_sort((LateArray){waits, sizeof *waits, list->waits.count, list->settled_count},
                  compare_waits, (void *)scenes);
    /* The last that has not moved may be an open one that is about to give way. */
    event_index_truncate(&list->index, (MAX(kept, 1) - 1) / WAITS_PER_PAGE);
    for (size_t i = kept; i < list->waits.count; i++) {
        Wait wait = waits[i];
        if (kept && wait.end_ns == TIME_NEVER && wait.start_ns == waits[kept - 1].start_ns) {
            if (waits[kept - 1].end_ns != TIME_NEVER)
                continue;
            kept--;
        }
        wait.reach_ns = kept ? MAX(waits[kept - 1].reach_ns, wait.end_ns) : wait.end_ns;
        waits[kept++] = wait;
    }
    list->waits.count = list->settled_count = kept;
}

Waits wait_list_range(WaitList *list, const Interner *scenes, int64_t from_ns, int64_t to_ns)
{
    if (list->settled_count < list->waits.count)
        settle(list, scenes);

    size_t first = vec_partition_point(&list->waits, wait, wait->reach_ns < from_ns);
    size_t end = vec_partition_point(&list->waits, wait, wait->start_ns < to_ns);
    if (end <= first)
        return (Waits){0};
    return (Waits){list->waits.items + first, end - first};
}

void wait_list_clear(WaitList *list)
{
    vec_clear(&list->waits);
    event_index_clear(&list->index);
}
