#include "model/thread_labels.h"

#include "model/execs.h"
#include "model/zone_table.h"

LabelSet thread_labels_get(const ThreadLabels *labels, LabelSetId id)
{
    if (!id.index)
        return (LabelSet){0};
    const InternerKey *key = &labels->sets.keys.items[id.index - 1];
    return (LabelSet){key->bytes, key->size / sizeof(ThreadLabel)};
}

LabelSetId thread_labels_at(const ThreadLabels *labels, const Recording *recording, uint32_t thread,
                            int64_t time_ns, int64_t *until_ns)
{
    LabelChanges changes = {0};
    if (thread < labels->threads.count)
        changes = labels->threads.items[thread];
    size_t count = changes.count && vec_last(&changes)->time_ns <= time_ns
                       ? changes.count
                       : vec_partition_point(&changes, change, change->time_ns <= time_ns);

    LabelSetId set = {0};
    int64_t next_ns = count < changes.count ? changes.items[count].time_ns : TIME_NEVER;
    if (count) {
        const LabelChange *last = &changes.items[count - 1];
        int64_t exec_ns =
            execs_next_ns(recording, recording->threads.items[thread].process, last->time_ns);
        if (time_ns < exec_ns) {
            set = last->set;
            next_ns = MIN(next_ns, exec_ns);
        }
    }
    if (until_ns)
        *until_ns = next_ns;
    return set;
}

void thread_labels_set(ThreadLabels *labels, const Recording *recording, uint32_t thread,
                       int64_t time_ns, ThreadLabel label)
{
    vec_extend_to(&labels->threads, (size_t)thread + 1);
    LabelChanges *changes = &labels->threads.items[thread];
    if (changes->count)
        time_ns = MAX(time_ns, vec_last(changes)->time_ns);
    LabelSetId old_id = thread_labels_at(labels, recording, thread, time_ns, NULL);
    LabelSet old = thread_labels_get(labels, old_id);

    ThreadLabel items[THREAD_LABEL_LIMIT + 1];
    size_t count = 0, next = 0;
    while (next < old.count && strcmp(old.items[next].key, label.key) < 0)
        items[count++] = old.items[next++];
    if (*label.value)
        items[count++] = label;
    next += next < old.count && old.items[next].key == label.key;
    while (next < old.count)
        items[count++] = old.items[next++];
    if (count > THREAD_LABEL_LIMIT) {
        labels->dropped_count++;
        return;
    }

    LabelSetId id = {count ? interner_add(&labels->sets, items, count * sizeof *items, NULL) + 1
                           : 0};
    if (id.index != old_id.index)
        vec_push(changes, (LabelChange){time_ns, id});
}

const ThreadLabels *thread_labels_of(const Recording *recording)
{
    return recording->zones && recording->zones->labels.threads.count ? &recording->zones->labels
                                                                      : NULL;
}

void thread_labels_clear(ThreadLabels *labels)
{
    vec_each (changes, &labels->threads)
        vec_clear(changes);
    vec_clear(&labels->threads);
    interner_clear(&labels->sets);
}
