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

/* Gives its index. Fails if it is not declared. */
bool recording_find_thread(Recording *recording, ThreadKey key, uint32_t *index, GError **error);

/* The thread with this key, which is undeclared if it is new. */
uint32_t recording_intern_thread(Recording *recording, ThreadKey key, uint32_t process,
                                 uint32_t tid);

OriginId recording_intern_origin(Recording *recording, uint32_t thread, StackId in_segment);

/* The heap that a process had at `time_ns`, or NULL. It may have run another program by the time
 * that a child reports the fork, or that a reading is written. */
const Heap *recording_find_heap_at(Recording *recording, const Process *process, int64_t time_ns);
