#include "base/parallel.h"

#include <glib.h>
#include <pthread.h>
#include <stdatomic.h>

enum {
    MOST_THREADS = 8 /* the work is bound by memory, and each thread may have tables of its own */
};

typedef struct {
    ParallelJob job;
    void *context;
    size_t count;
    atomic_size_t next;
} Batch;

static void *work(void *argument)
{
    Batch *batch = argument;
    for (size_t index; (index = batch->next++) < batch->count;)
        batch->job(batch->context, index);
    return NULL;
}

size_t parallel_width(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return MOST_THREADS; /* there are more processors than the set can hold */
    return MIN((size_t)CPU_COUNT(&allowed), MOST_THREADS);
}

void parallel_run(size_t count, ParallelJob job, void *context)
{
    Batch batch = {job, context, count, 0};
    size_t width = count > 1 ? parallel_width() : 1;
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < MIN(count, width) &&
           pthread_create(&helpers[started], NULL, work, &batch) == 0)
        started++;
    work(&batch);
    while (started)
        pthread_join(helpers[--started], NULL);
}
