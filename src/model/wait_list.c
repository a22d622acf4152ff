#include "model/wait_list.h"

void wait_list_add(WaitList *list, Wait wait)
{
    if (list->waits.count && wait.start_ns <= vec_last(&list->waits)->start_ns)
        list->has_late_waits = true;
    list->has_news = true;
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
    if (list->has_late_waits)
        g_qsort_with_data(waits, (int)list->waits.count, sizeof *waits, compare_waits,
                          (void *)scenes);

    size_t kept = 0;
    for (size_t i = 0; i < list->waits.count; i++) {
        Wait wait = waits[i];
        if (kept && wait.end_ns == TIME_NEVER && wait.start_ns == waits[kept - 1].start_ns) {
            if (waits[kept - 1].end_ns != TIME_NEVER)
                continue;
            kept--;
        }
        wait.reach_ns = kept ? MAX(waits[kept - 1].reach_ns, wait.end_ns) : wait.end_ns;
        waits[kept++] = wait;
    }
    list->waits.count = kept;
    list->has_news = list->has_late_waits = false;
}

Waits wait_list_range(WaitList *list, const Interner *scenes, int64_t from_ns, int64_t to_ns)
{
    if (list->has_news)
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
}
