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

bool recording_find_thread(Recording *recording, ThreadKey key, uint32_t *index, GError **error)
{
    if (!key.number || key.number != recording->recent_key.number) {
        if (!interner_find(&recording->thread_keys, &key, sizeof key, index) ||
            !recording->threads.items[*index].is_declared) {
            error_set(error, "thread %u is not declared", key.number);
            return false;
        }
        recording->recent_key = key;
        recording->recent_thread = *index;
    }
    *index = recording->recent_thread;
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

OriginId recording_intern_origin(Recording *recording, uint32_t thread, StackId in_segment)
{
    Origin origin = {thread, stack_table_resolve(&recording->stacks, in_segment)};
    vec_extend_to(&recording->recent_origins, (size_t)origin.stack.index + 1);

    /* Most stacks come from the thread that had them last, which saves the hashing. */
    uint32_t *recent = &recording->recent_origins.items[origin.stack.index];
    if (!*recent || recording->origins.items[*recent - 1].thread != thread) {
        bool added;
        *recent = interner_add(&recording->origin_keys, &origin, sizeof origin, &added) + 1;
        if (added)
            vec_push(&recording->origins, origin);
    }
    return (OriginId){*recent - 1};
}

const Heap *recording_find_heap_at(Recording *recording, const Process *process, int64_t time_ns)
{
    return heap_list_find_at(&recording->heaps, process ? process->heap : NULL, time_ns);
}
