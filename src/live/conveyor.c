#include "live/conveyor.h"

#include <errno.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>

typedef struct Item {
    struct Item *next;
    size_t size;
    char bytes[];
} Item;

struct Conveyor {
    size_t limit_bytes;
    Consumer consume;
    void *context;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    Item *first;
    Item *last;
    size_t queued_bytes;
    Item *current; /* being consumed */
    bool is_closed;
};

static Item *take(Conveyor *conveyor)
{
    Item *item = conveyor->first;
    conveyor->first = item->next;
    conveyor->queued_bytes -= item->size;
    return item;
}

static const Item *next_item(Conveyor *conveyor)
{
    pthread_mutex_lock(&conveyor->lock);
    g_clear_pointer(&conveyor->current, g_free);
    pthread_cond_broadcast(&conveyor->changed);
    while (!conveyor->first && !conveyor->is_closed)
        pthread_cond_wait(&conveyor->changed, &conveyor->lock);
    const Item *item = conveyor->current = conveyor->first ? take(conveyor) : NULL;
    pthread_mutex_unlock(&conveyor->lock);
    return item;
}

/* Cancellation comes only once it is closed, and so never finds it waiting with the lock. */
static void *run(void *data)
{
    Conveyor *conveyor = data;
    for (const Item *item; (item = next_item(conveyor));)
        conveyor->consume(conveyor->context, item->bytes, item->size);
    return NULL;
}

Conveyor *conveyor_new(size_t limit_bytes, Consumer consume, void *context)
{
    Conveyor *conveyor = g_new(Conveyor, 1);
    *conveyor = (Conveyor){limit_bytes, consume, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                           .changed = PTHREAD_COND_INITIALIZER};
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&conveyor->thread, NULL, run, conveyor);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failure)
        return conveyor;
    g_free(conveyor);
    errno = failure;
    return NULL;
}

static bool has_room(const Conveyor *conveyor, size_t size)
{
    return !conveyor->first || conveyor->queued_bytes + size <= conveyor->limit_bytes;
}

static void append(Conveyor *conveyor, const void *bytes, size_t size)
{
    Item *item = g_malloc(sizeof *item + size);
    item->next = NULL;
    item->size = size;
    memcpy(item->bytes, bytes, size);
    *(conveyor->first ? &conveyor->last->next : &conveyor->first) = item;
    conveyor->last = item;
    conveyor->queued_bytes += size;
    pthread_cond_broadcast(&conveyor->changed);
}

bool conveyor_offer(Conveyor *conveyor, const void *bytes, size_t size)
{
    pthread_mutex_lock(&conveyor->lock);
    bool fits = has_room(conveyor, size);
    if (fits)
        append(conveyor, bytes, size);
    pthread_mutex_unlock(&conveyor->lock);
    return fits;
}

size_t conveyor_force(Conveyor *conveyor, const void *bytes, size_t size)
{
    size_t dropped = 0;
    pthread_mutex_lock(&conveyor->lock);
    for (; !has_room(conveyor, size); dropped++)
        g_free(take(conveyor));
    append(conveyor, bytes, size);
    pthread_mutex_unlock(&conveyor->lock);
    return dropped;
}

static bool await_progress(Conveyor *conveyor, int patience_s)
{
    if (patience_s == CONVEYOR_FOREVER)
        return pthread_cond_wait(&conveyor->changed, &conveyor->lock) == 0;
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += patience_s;
    return pthread_cond_clockwait(&conveyor->changed, &conveyor->lock, CLOCK_MONOTONIC,
                                  &deadline) == 0;
}

size_t conveyor_finish(Conveyor *conveyor, int patience_s)
{
    pthread_mutex_lock(&conveyor->lock);
    conveyor->is_closed = true;
    pthread_cond_broadcast(&conveyor->changed);
    while ((conveyor->first || conveyor->current) && await_progress(conveyor, patience_s)) {
    }
    size_t undone = 0;
    for (; conveyor->first; undone++)
        g_free(take(conveyor));
    if (conveyor->current)
        pthread_cancel(conveyor->thread);
    pthread_mutex_unlock(&conveyor->lock);

    pthread_join(conveyor->thread, NULL);
    undone += conveyor->current != NULL;
    g_free(conveyor->current);
    pthread_cond_destroy(&conveyor->changed);
    pthread_mutex_destroy(&conveyor->lock);
    g_free(conveyor);
    return undone;
}
