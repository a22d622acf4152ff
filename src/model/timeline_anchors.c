#include "model/timeline_anchors.h"

enum {
    SPACING = 1024
};

static int64_t time_at(const void *items, size_t item_size, size_t index)
{
    int64_t time_ns;
    memcpy(&time_ns, (const char *)items + index * item_size, sizeof time_ns);
    return time_ns;
}

Anchor anchors_advance(Anchors *anchors, const void *items, size_t item_size, size_t count)
{
    anchors->list.count = vec_partition_point(
        &anchors->list, anchor, time_at(items, item_size, anchor->index) == anchor->time_ns);
    Anchor start = anchors->list.count ? *vec_last(&anchors->list) : (Anchor){0, INT64_MIN};

    for (size_t i = start.index + SPACING; i < count;) {
        int64_t time_ns = time_at(items, item_size, i);
        if (time_at(items, item_size, i - 1) == time_ns) {
            i++;
            continue;
        }
        vec_push(&anchors->list, (Anchor){i, time_ns});
        i += SPACING;
    }
    anchors->seen_count = count;
    return start;
}
