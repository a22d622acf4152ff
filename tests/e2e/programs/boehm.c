/* Allocates known amounts from libgc, with a callback of its own, and prints its counters. As a
 * library it has run() alone. */
#define GC_THREADS
#include <gc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define STEP __attribute__((noinline))
#else
#define STEP __attribute__((noinline, noclone))
#endif

static void *volatile sink, *volatile kept;
static int ends_seen;

static void on_event(GC_EventType event)
{
    ends_seen += event == GC_EVENT_END;
}

STEP void make_blocks(void)
{
    for (int i = 0; i < 3000; i++)
        sink = GC_malloc(10000);
}

STEP void make_others(void)
{
    for (int i = 0; i < 100; i++) {
        sink = GC_malloc_atomic(100);
        sink = GC_realloc(sink, 9000);
        sink = GC_strdup("123456789");
    }
}

STEP void ask_to_collect(void)
{
    GC_gcollect();
    sink = NULL;
}

static void *churn(void *unused)
{
    for (int i = 0; i < 4000; i++) {
        void *volatile block = malloc(64);
        free(block);
        sink = GC_malloc(64);
        if (i % 100 == 0)
            GC_gcollect();
    }
    return unused;
}

int run(const char *mode)
{
    GC_start_performance_measurement();
    GC_INIT();
    if (GC_get_on_collection_event())
        return 1;
    GC_set_on_collection_event(on_event);
    unsigned long before = GC_get_gc_no();
    make_blocks();
    make_others();
    kept = memset(GC_malloc_atomic(32 << 20), 1, 32 << 20);
    ask_to_collect();

    pthread_t threads[4];
    int count = strcmp(mode, "threads") ? 0 : 4;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, churn, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);

    printf("collections %lu\nheap_bytes %zu\ntotal_ms %lu\n", GC_get_gc_no(), GC_get_heap_size(),
           GC_get_full_gc_total_time());
    fflush(stdout);
    if (!strcmp(mode, "wait"))
        getchar();
    return GC_get_on_collection_event() != on_event || before + ends_seen != GC_get_gc_no();
}

#ifdef PRINTS
#include <sonde.h>
#endif

int main(int count, char **arguments)
{
    int status = run(arguments[count - 1]);
#ifdef PRINTS
    status |= sonde_gc_print(stdout) != 1;
#endif
    return status;
}
