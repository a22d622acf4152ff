#include "model/pool_table.h"

#include "base/error.h"
#include "model/recording_keys.h"
#include "model/value_limit.h"

enum {
    MAX_LISTED = 30
};

static Pool *intern_pool(Recording *recording, StringId in_segment)
{
    if (!recording->pools) {
        recording->pools = g_new0(PoolTable, 1);
        recording->pools->by_name = g_hash_table_new(NULL, NULL);
    }
    PoolTable *table = recording->pools;
    const char *name = stack_table_string(&recording->stacks, in_segment);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(table->by_name, name));
    if (number)
        return &table->pools.items[number - 1];
    vec_push(&table->pools, (Pool){.name = name, .latest = g_hash_table_new(NULL, NULL)});
    g_hash_table_insert(table->by_name, (void *)name, GSIZE_TO_POINTER(table->pools.count));
    return vec_last(&table->pools);
}

static Heap *latest_heap(const Pool *pool, uint32_t process)
{
    return g_hash_table_lookup(pool->latest, GUINT_TO_POINTER(process));
}

/* The parent may have run another program since, or have ended in a segment that we lack. */
static const Heap *find_parent(Recording *recording, const Pool *pool, const TracePoolEvent *start)
{
    const Process *parent = recording_find_process(recording, start->inherited_from, NULL);
    const Heap *last =
        parent ? latest_heap(pool, recording_process_index(recording, parent)) : NULL;
    return heap_list_find_at(&pool->heaps, last, start->time_ns);
}

static void start_heap(Recording *recording, Pool *pool, uint32_t process,
                       const TracePoolEvent *start)
{
    const Heap *last = latest_heap(pool, process);
    if (last && (last->exec_ns == TIME_NEVER || start->time_ns <= last->start_ns))
        return;
    Heap *heap = heap_new(start->time_ns, start->serial, find_parent(recording, pool, start));
    heap->number = (uint32_t)pool->heaps.count;
    heap->process = process;
    vec_push(&pool->heaps, heap);
    g_hash_table_insert(pool->latest, GUINT_TO_POINTER(process), heap);
}

static bool add_to_heap(Recording *recording, Heap *heap, const TracePoolEvent *event,
                        GError **error)
{
    if (event->size_bytes >= VALUE_LIMIT)
        return error_set(error, "a block is impossibly large");
    uint32_t thread;
    if (event->action == POOL_CARRIED)
        thread = recording_intern_thread(recording, event->thread, heap->process, event->tid);
    else if (!recording_find_thread(recording, event->thread, &thread, error))
        return false;

    OriginId origin = recording_intern_origin(recording, thread, event->stack);
    if (event->action == POOL_FREE)
        return heap_free(heap, event->serial, event->time_ns, origin, error);
    Block block = {.alloc_ns = event->time_ns,
                   .size_bytes = (int64_t)event->size_bytes,
                   .allocated_by = origin};
    return (event->action == POOL_CARRIED ? heap_carry : heap_allocate)(heap, event->serial, block,
                                                                        error);
}

bool pool_table_add(Recording *recording, const TraceRecord *record, GError **error)
{
    const TracePoolEvent *event = &record->pool_event;
    const Process *process = recording_find_process(recording, event->process, error);
    if (!process)
        return false;
    if (event->action > POOL_CARRIED ||
        (event->action == POOL_CARRIED && recording->segment_count > 1))
        return true;

    recording_see_time(recording, event->time_ns);
    Pool *pool = intern_pool(recording, event->pool);
    uint32_t index = recording_process_index(recording, process);
    if (event->action == POOL_START) {
        start_heap(recording, pool, index, event);
        return true;
    }
    Heap *heap = latest_heap(pool, index);
    return heap ? add_to_heap(recording, heap, event, error)
                : error_set(error, "process %u uses a pool before it starts", process->pid);
}

void pool_table_exec(PoolTable *table, uint32_t process, int64_t time_ns)
{
    vec_each (pool, &table->pools) {
        Heap *heap = latest_heap(pool, process);
        if (heap)
            heap->exec_ns = MIN(heap->exec_ns, time_ns);
    }
}

const Pool *pool_table_find(const Recording *recording, const char *name, GError **error)
{
    const PoolTable *table = recording->pools;
    if (!table) {
        bool is_off = recording->has_settings && recording->settings.heap_mode == HEAP_MODE_OFF;
        error_set(error, "no pool is named '%s': %s", name,
                  is_off ? "pools are recorded only with the heap" : "the recording has no pools");
        return NULL;
    }
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < table->pools.count; i++) {
        const Pool *pool = &table->pools.items[i];
        if (g_str_equal(pool->name, name))
            return pool;
        if (i < MAX_LISTED)
            g_string_append_printf(known, "%s'%s'", i ? ", " : "", pool->name);
    }
    error_set(error, "no pool is named '%s'; the recording has %s%s", name, known->str,
              table->pools.count > MAX_LISTED ? " and more, which `sonde info` lists" : "");
    return NULL;
}

void pool_table_free(PoolTable *table)
{
    vec_each (pool, &table->pools) {
        vec_each (heap, &pool->heaps)
            heap_destroy(*heap);
        vec_clear(&pool->heaps);
        g_hash_table_unref(pool->latest);
    }
    vec_clear(&table->pools);
    g_hash_table_unref(table->by_name);
    g_free(table);
}
