/* What the files behind recording_add() share: from a trace's keys to the recording's own ids. */
#pragma once

#include "model/recording.h"

static inline void recording_see_time(Recording *recording, int64_t time_ns)
{
    recording->end_ns = MAX(recording->end_ns, time_ns);
}

static inline uint32_t recording_process_index(const Recording *recording, const Process *process)
{
    return (uint32_t)(process - recording->processes.items);
}

/* Fails if it is not declared. */
Process *recording_find_process(Recording *recording, ProcessKey key, GError **error);

/* The slow halves of recording_find_thread() and recording_intern_origin(). */
bool recording_recall_thread(Recording *recording, ThreadKey key, GError **error);
OriginId recording_recall_origin(Recording *recording, Origin origin);

/* Gives its index. Fails if it is not declared. */
static inline bool recording_find_thread(Recording *recording, ThreadKey key, uint32_t *index,
                                         GError **error)
{
    const RecentThread *recent = &recording->recent_threads[key.number % RECENT_THREADS];
    if (G_UNLIKELY(!key.number || recent->key.number != key.number) &&
        !recording_recall_thread(recording, key, error))
        return false;
    *index = recent->index;
    return true;
}

/* The thread with this key, which is undeclared if it is new. */
uint32_t recording_intern_thread(Recording *recording, ThreadKey key, uint32_t process,
                                 uint32_t tid);

static inline OriginId recording_intern_origin(Recording *recording, uint32_t thread,
                                               StackId in_segment)
{
    /* A few threads that share a stack have their places side by side. */
    StackId stack = stack_table_resolve(&recording->stacks, in_segment);
    uint32_t hash = stack.index * 8 + thread % 8 + thread / 8 * UINT32_C(0x9e3779b8);
    RecentOrigin *recent = &recording->recent_origins[hash % RECENT_ORIGINS];
    Origin origin = {thread, stack};
    if (G_UNLIKELY(!recent->number || recent->origin.thread != thread ||
                   recent->origin.stack.index != stack.index))
        *recent = (RecentOrigin){origin, recording_recall_origin(recording, origin).index + 1};
    return (OriginId){recent->number - 1};
}

/* The heap that a process had at `time_ns`, or NULL. It may have run another program by the time
 * that a child reports the fork, or that a reading is written. */
const Heap *recording_find_heap_at(Recording *recording, const Process *process, int64_t time_ns);
