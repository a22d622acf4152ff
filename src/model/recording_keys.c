#include "model/recording_keys.h"

#include "base/error.h"

Process *recording_find_process(Recording *recording, ProcessKey key, GError **error)
{
    uint32_t index;
    if (interner_find(&recording->process_keys, &key, sizeof key, &index))
        return &recording->processes.items[index];
    error_set(error, "process %u is not declared", key.number);
    return NULL;
}

bool recording_recall_thread(Recording *recording, ThreadKey key, GError **error)
{
    uint32_t index;
    if (!interner_find(&recording->thread_keys, &key, sizeof key, &index) ||
        !recording->threads.items[index].is_declared)
        return error_set(error, "thread %u is not declared", key.number);
    recording->recent_threads[key.number % RECENT_THREADS] = (RecentThread){key, index};
    return true;
}

uint32_t recording_intern_thread(Recording *recording, ThreadKey key, uint32_t process,
                                 uint32_t tid)
{
    bool added;
    uint32_t index = interner_add(&recording->thread_keys, &key, sizeof key, &added);
    if (added)
        vec_push(&recording->threads,
                 (Thread){.process = process, .tid = tid, .name = "", .end_ns = TIME_NEVER});
    return index;
}

OriginId recording_recall_origin(Recording *recording, Origin origin)
{
    bool added;
    uint32_t index = interner_add(&recording->origin_keys, &origin, sizeof origin, &added);
    if (added)
        vec_push(&recording->origins, origin);
    return (OriginId){index};
}

const Heap *recording_find_heap_at(Recording *recording, const Process *process, int64_t time_ns)
{
    return heap_list_find_at(&recording->heaps, process ? process->heap : NULL, time_ns);
}
